import { formatTime } from "../../labels";
import type { BusMessage } from "../../protocol";
import type { Search } from "../../store/search";
import { ForkButton } from "../common/ForkButton";
import { Route } from "../common/Party";
import { Marked } from "../search/Excerpt";
import { FoundList } from "../search/FoundList";
import { excerpt } from "./excerpt";

export function MessageList({ messages, search }: { messages: readonly BusMessage[]; search: Search }) {
  const pattern = search.found.value?.pattern;
  return (
    <FoundList search={search} list="messages" rows={messages}>
      {(message) => (
        <>
          <button type="button" class="maa-entry" onClick={() => search.open("messages", message)}>
            <span class="maa-quiet">{formatTime(message.time)}</span> <Route message={message} />{" "}
            <span class="maa-excerpt">
              <Marked text={excerpt(message, pattern, 40)} pattern={pattern} />
            </span>
          </button>
          <ForkButton at={message.at} />
        </>
      )}
    </FoundList>
  );
}
