import { formatTime, labels } from "../../labels";
import { Markdown } from "../../markdown/Markdown";
import type { MailItem } from "../../protocol";
import { LongText } from "../common/LongText";
import { addressee, origin } from "../common/parties";
import { useView } from "../context";

export function Mail({ item: { message: id, status, edited } }: { item: MailItem }) {
  const message = useView().room.transcripts.message(id);
  if (!message) return null;
  const { role, topic, payload, content, time } = message;
  const incoming = role === "user" ? "instruction" : "in";
  return (
    <div class="maa-mail" data-direction={status === "sent" ? "out" : incoming} data-status={status}>
      <div class="maa-caption" title={formatTime(time)}>
        <strong>{status === "sent" ? `▶ ${addressee(message)}` : origin(message)}</strong>
        {topic !== null && <span class="maa-tag">#{topic}</span>}
        {edited !== null && <span class="maa-tag">{labels.mail.edited}</span>}
        {(status === "queued" || status === "dropped") && (
          <span class="maa-tag">{labels.mail.status[status]}</span>
        )}
      </div>
      <Markdown text={edited ?? content} />
      {payload !== null && (
        <details>
          <summary>{labels.mail.payload}</summary>
          <LongText text={payload} />
        </details>
      )}
    </div>
  );
}
