import { labels } from "../../labels";
import type { BusMessage } from "../../protocol";
import { formWith } from "../../store/phrase";
import { excerptOf } from "../search/Excerpt";

/** A message in one line. With a pattern, it starts at most `lead` characters before the phrase. */
export function excerpt(message: BusMessage, pattern: RegExp | undefined, lead: number): string {
  const { topic, content, payload, attachments } = message;
  const inPayload = pattern && payload && !formWith(pattern, content) && formWith(pattern, payload);
  return [
    topic !== null && `#${topic}`,
    attachments.length > 0 && `[${labels.images.count(attachments.length)}]`,
    content &&
      (inPayload ? "…" : excerptOf((pattern && formWith(pattern, content)) || content, pattern, lead)),
    payload && excerptOf(inPayload || payload, pattern, lead),
  ]
    .filter(Boolean)
    .join(" ");
}
