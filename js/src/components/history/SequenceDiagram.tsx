import { useMemo } from "preact/hooks";
import { labels } from "../../labels";
import type { BusMessage } from "../../protocol";
import { Feed } from "../common/Feed";
import { ForkButton } from "../common/ForkButton";
import { addressee, author } from "../common/parties";
import { useView } from "../context";
import { excerpt } from "./excerpt";
import { Lanes } from "./lanes";

export function SequenceDiagram({ messages }: { messages: readonly BusMessage[] }) {
  const lanes = useMemo(() => new Lanes(messages), [messages]);
  const header = (
    <div class="maa-lanes">
      {lanes.titles.map((title) => (
        <span class="maa-name" title={title}>
          {title}
        </span>
      ))}
    </div>
  );
  return (
    <div class="maa-sequence" style={{ "--maa-lanes": lanes.titles.length }}>
      <Feed
        rows={messages}
        rowKey={({ id }) => id}
        capacity={80}
        label={labels.tabs.sequence}
        header={header}
      >
        {(message) => (
          <div class="maa-forkable">
            <Arrow message={message} lanes={lanes} />
            <ForkButton at={message.at} />
          </div>
        )}
      </Feed>
    </div>
  );
}

/** Styles place each part by its lane, so that the diagram stretches with the widget. */
function Arrow({ message, lanes }: { message: BusMessage; lanes: Lanes }) {
  const { navigation } = useView();
  const { from, to, ambiguous } = lanes.route(message);
  const first = Math.min(from, ...to);
  const span = Math.max(from, ...to) - first;
  const text = excerpt(message);
  const description = `${author(message)} ▶ ${addressee(message)}: ${text}`;
  return (
    <button
      type="button"
      class="maa-arrow"
      data-role={message.role}
      style={{ "--maa-lane": first, "--maa-span": span }}
      aria-label={description}
      title={description}
      onClick={() => navigation.reveal(message)}
    >
      <span class="maa-arrow-text" data-beside={span === 0 ? "" : undefined}>
        {ambiguous ? description : text}
      </span>
      <span class="maa-arrow-line" />
      <span class="maa-arrow-end" style={{ "--maa-lane": from }} />
      {to.map(
        (lane) =>
          lane !== from && (
            <span
              class="maa-arrow-end"
              data-points={lane > from ? "right" : "left"}
              style={{ "--maa-lane": lane }}
            />
          ),
      )}
    </button>
  );
}
