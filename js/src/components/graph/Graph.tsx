import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { labels } from "../../labels";
import type { AgentSummary } from "../../protocol";
import { AgentSelect } from "../common/AgentSelect";
import { useView } from "../context";
import { Edge } from "./Edge";
import { type Box, layOut, NODE_HEIGHT, type Size } from "./layout";
import { type Link, type Network, networkOf } from "./network";

/** More counts than this would cover each other. One agent's links are never more. */
const MOST_COUNTS = 30;
/** A full mesh of more agents than this is a thicket, which one sentence says better. */
const LARGEST_DRAWN_MESH = 6;
const words = labels.graph;

/** Who may write to whom, and who did. It shares its chosen agent with the history's filter. */
export function Graph() {
  const { room, navigation } = useView();
  const { filter } = navigation;
  const agents = room.timeline.agents.value;
  const focus = agents.find(({ name }) => name === filter.value.agent);
  const choose = (agent: string | null) => (filter.value = { ...filter.value, agent });
  const network = networkOf(agents, room.timeline.traffic, focus);
  const used = network.links.filter(({ sent }) => sent > 0);
  const counted = used.length <= MOST_COUNTS;
  const { length } = network.agents;
  const allowedLinks = network.links.filter(({ allowed }) => allowed).length;
  const thicket = length > LARGEST_DRAWN_MESH && allowedLinks === length * (length - 1);
  const partial = length < network.total;
  if (agents.length === 0) return <p class="maa-empty">{labels.pane.empty}</p>;
  return (
    <div class="maa-history">
      <div class="maa-bar maa-legend">
        <AgentSelect
          label={labels.history.agent}
          nobody={labels.history.anyAgent}
          value={focus?.name ?? null}
          onChange={choose}
        />
        {!thicket && <span data-link="allowed">{words.allowed}</span>}
        <span data-link="used">{words.used}</span>
        {used.some(({ allowed }) => !allowed) && <span data-link="forbidden">{words.forbidden}</span>}
        <span class="maa-quiet">
          {partial && words.busiest(length, network.total)} {thicket && words.mesh}{" "}
          {!counted && words.chooseForCounts}
        </span>
      </div>
      <Drawing
        network={network}
        drawn={thicket ? used : network.links}
        focus={focus}
        counted={counted}
        onChoose={choose}
      />
      <ul class="maa-unseen" aria-label={words.inWords}>
        {network.agents.map((agent) => (
          <li key={agent.name}>{describe(agent, network.links, partial || focus !== undefined)}</li>
        ))}
      </ul>
    </div>
  );
}

function describe(
  { name, broadcast, peers }: AgentSummary,
  links: readonly Link[],
  partial: boolean,
): string {
  const own = links.filter(({ from }) => from === name);
  const allowed = own.filter((link) => link.allowed).map(({ to }) => to);
  return [
    peers === null ? words.mayWriteToAll(name) : words.mayWrite(name, allowed, partial),
    ...(broadcast ? [] : [words.noBroadcast]),
    ...own.filter(({ sent }) => sent > 0).map(({ to, sent }) => words.sent(to, sent)),
  ].join(" ");
}

interface DrawingProps {
  network: Network;
  drawn: readonly Link[];
  focus: AgentSummary | undefined;
  counted: boolean;
  onChoose: (agent: string | null) => void;
}

function Drawing({ network: { agents, links }, drawn, focus, counted, onChoose }: DrawingProps) {
  const [canvas, size] = useSize();
  const names = agents.map(({ name }) => name);
  const boxes = layOut(names, links, size);
  const boxOf = (name: string) => boxes.get(name) as Box;
  // Two unused links between a pair share one line, which halves the clutter of a mesh.
  const needsRoom = (link: Link) =>
    drawn.some(({ from, to, sent }) => from === link.to && to === link.from && sent + link.sent > 0);
  return (
    <div class="maa-graph">
      <div ref={canvas}>
        <svg aria-hidden="true">
          {drawn
            .toSorted((a, b) => a.sent - b.sent)
            .map((link) => (
              <Edge
                link={link}
                from={boxOf(link.from)}
                to={boxOf(link.to)}
                aside={needsRoom(link)}
                counted={counted}
              />
            ))}
        </svg>
        {agents.map((agent) => {
          const { x, y, width } = boxOf(agent.name);
          return (
            <button
              key={agent.name}
              type="button"
              class="maa-node maa-name"
              style={`left:${x}px;top:${y}px;width:${width}px;height:${NODE_HEIGHT}px`}
              title={agent.broadcast ? agent.name : `${agent.name} · ${words.noBroadcast}`}
              data-status={agent.status}
              aria-pressed={agent === focus}
              onClick={() => onChoose(agent === focus ? null : agent.name)}
            >
              {agent.name}
            </button>
          );
        })}
      </div>
    </div>
  );
}

/** The graph is laid out in pixels, because scaling it would scale its text. */
function useSize() {
  const element = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<Size>({ width: 600, height: 400 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry?.contentRect.width && setSize(entry.contentRect));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, size] as const;
}
