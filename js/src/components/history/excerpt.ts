import { labels } from "../../labels";
import type { BusMessage } from "../../protocol";
import { formWith } from "../../store/phrase";
import { excerptOf } from "../search/Excerpt";

/** A message in one line. With a pattern, it starts at most `lead` characters before the phrase. */
export function excerpt(message: BusMessage, pattern: RegExp | undefined, lead: number): string {
  const { topic, content, payload, attachments } = message;
  const found = (text: string | null) => pattern && text && formWith(pattern, text);
  const cut = (text: string) => excerptOf(found(text) || text, pattern, lead);
  return [
    topic !== null && `#${topic}`,
    attachments.length > 0 && `[${labels.images.count(attachments.length)}]`,
    content && (found(payload) && !found(content) ? "…" : cut(content)),
    payload && cut(payload),
  ]
    .filter(Boolean)
    .join(" ");
}
