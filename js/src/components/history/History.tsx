import { useComputed } from "@preact/signals";
import { labels } from "../../labels";
import { filterMessages } from "../../store/filter";
import { AgentSelect } from "../common/AgentSelect";
import { useView } from "../context";
import { MessageList } from "./MessageList";
import { SequenceDiagram } from "./SequenceDiagram";

const words = labels.history;

/** The bus's messages, under a filter that the list and the diagram share. */
export function History({ as }: { as: "messages" | "sequence" }) {
  const { room, navigation } = useView();
  const { filter } = navigation;
  const all = room.timeline.messages;
  const shown = useComputed(() => filterMessages(all.value, filter.value)).value;
  const Layout = as === "messages" ? MessageList : SequenceDiagram;
  return (
    <div class="maa-history">
      <div class="maa-bar">
        <input
          type="search"
          class="maa-field"
          aria-label={words.filter}
          placeholder={words.filter}
          value={filter.value.words}
          onInput={(event) => (filter.value = { ...filter.value, words: event.currentTarget.value })}
        />
        <AgentSelect
          label={words.agent}
          nobody={words.anyAgent}
          value={filter.value.agent}
          onChange={(agent) => (filter.value = { ...filter.value, agent })}
        />
        <span class="maa-quiet">{words.count(shown.length, all.value.length)}</span>
      </div>
      {shown.length > 0 ? (
        // A scroll position means nothing under another filter.
        <Layout key={JSON.stringify(filter.value)} messages={shown} />
      ) : (
        <p class="maa-empty">{all.value.length > 0 ? words.noMatch : words.empty}</p>
      )}
    </div>
  );
}
