import type { BusMessage } from "../../protocol";

const LENGTH = 400;

/** More of a message than a row of the history can show, and not much more. */
export function excerpt({ topic, content, payload }: BusMessage): string {
  const text = (content || payload || "").slice(0, LENGTH);
  return topic === null ? text : `#${topic} ${text}`;
}
