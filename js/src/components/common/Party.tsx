/** The two ends of a message, with agents in their colours. */

import type { BusMessage } from "../../protocol";
import { AgentName } from "./AgentName";
import { addressee, author } from "./parties";

export function Author({ message }: { message: Pick<BusMessage, "role" | "sender"> }) {
  if (message.role === "user") return <span class="maa-name">{author(message)}</span>;
  return <AgentName name={message.sender} />;
}

export function Addressee({ message }: { message: BusMessage }) {
  if (message.recipient === null) return <span class="maa-name">{addressee(message)}</span>;
  return <AgentName name={message.recipient} />;
}

/** Each end gives way on its own, so that a long sender never hides the recipient. */
export function Route({ message }: { message: BusMessage }) {
  return (
    <span class="maa-route">
      <Author message={message} /> ▶ <Addressee message={message} />
    </span>
  );
}
