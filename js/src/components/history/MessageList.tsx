import { formatTime, labels } from "../../labels";
import type { BusMessage } from "../../protocol";
import { Feed } from "../common/Feed";
import { ForkButton } from "../common/ForkButton";
import { addressee, author } from "../common/parties";
import { useView } from "../context";
import { excerpt } from "./excerpt";

export function MessageList({ messages }: { messages: readonly BusMessage[] }) {
  const { navigation } = useView();
  return (
    <Feed rows={messages} rowKey={({ id }) => id} capacity={80} label={labels.tabs.messages}>
      {(message) => (
        <div class="maa-forkable">
          <button type="button" class="maa-entry" onClick={() => navigation.reveal(message)}>
            <span class="maa-quiet">{formatTime(message.time)}</span>
            <span class="maa-name">{`${author(message)} ▶ ${addressee(message)}`}</span>
            <span class="maa-excerpt">{excerpt(message)}</span>
          </button>
          <ForkButton at={message.at} />
        </div>
      )}
    </Feed>
  );
}
