import { rosterOf } from "../../store/roster";
import { useView } from "../context";

/** Returns the attributes that give an element, and all inside it, an agent's `--maa-agent` colours. */
export function useAgentColor(name: string | null) {
  const roster = rosterOf(useView().room);
  const hue = name === null ? undefined : roster.hue(name);
  return { "data-agent": hue === undefined ? "none" : "", style: { "--maa-hue": hue } };
}

/** An agent's name in its colour. Short of room, it gives up first what it shares with other names. */
export function AgentName({ name, title = name }: { name: string; title?: string }) {
  const parts = rosterOf(useView().room).parts(name);
  const shared = { class: "maa-agent-name", title, ...useAgentColor(name) };
  if (parts.length === 1) return <span {...shared}>{name}</span>;
  return (
    // Without a name of its own, a screen reader would take each part for a word.
    <span {...shared} role="img" aria-label={name}>
      {parts.map(([text, essential]) => (
        <span data-essential={essential ? "" : undefined}>{text}</span>
      ))}
    </span>
  );
}
