import { labels } from "../../labels";
import type { BusMessage } from "../../protocol";

const LENGTH = 400;

/** More of a message than a row of the history can show, and not much more. */
export function excerpt({ topic, content, payload, attachments }: BusMessage): string {
  return [
    topic !== null && `#${topic}`,
    attachments.length > 0 && `[${labels.images.count(attachments.length)}]`,
    content.slice(0, LENGTH),
    payload?.slice(0, LENGTH).replace(/\n */g, " "),
  ]
    .filter(Boolean)
    .join(" ");
}
