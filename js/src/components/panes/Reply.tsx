import { useEffect, useState } from "preact/hooks";
import { labels } from "../../labels";
import { Markdown } from "../../markdown/Markdown";
import type { ReplyItem } from "../../protocol";
import { LongText } from "../common/LongText";

/** Longer reasoning folds away when its reply ends. */
const SHORT_REASONING = 600;
const words = labels.reply;

interface Props {
  item: ReplyItem;
  /** When the item came, which is when its `retry_in` began. */
  received: number;
  /** The pane shows this reply's error elsewhere. */
  explained: boolean;
}

export function Reply({ item, received, explained }: Props) {
  const { text, reasoning, calling, status, error, retry_in } = item;
  const streaming = status === "streaming";
  const silent = !text && !reasoning && !calling;
  const accepted = status === "done" && error === null;
  if (silent && accepted) return null;
  return (
    <div class="maa-reply" data-status={status} aria-busy={streaming}>
      {item.summary && <p class="maa-note">{words.summary}</p>}
      {reasoning && (
        <details class="maa-reasoning" open={streaming || reasoning.length <= SHORT_REASONING}>
          <summary>{words.reasoning}</summary>
          <Markdown text={reasoning} growing={streaming} />
        </details>
      )}
      {text && <Markdown text={text} growing={streaming} />}
      {calling && <LongText text={calling} keep="end" />}
      {streaming && silent && error === null && <p class="maa-waiting">{words.waiting}</p>}
      {streaming && silent && error !== null && (
        <p class="maa-mark" data-tone="warn">
          <Countdown until={received + 1000 * (retry_in ?? 0)} /> · {error}
        </p>
      )}
      {!streaming && !accepted && (
        <p class="maa-mark" data-tone={status === "failed" ? "bad" : "warn"}>
          <strong>{status === "done" ? words.rejected : words.status[status]}</strong>
          {error !== null && !explained && ` · ${error}`}
        </p>
      )}
    </div>
  );
}

function Countdown({ until }: { until: number }) {
  const [, redraw] = useState({});
  const left = until - performance.now();
  useEffect(() => {
    if (left <= 0) return;
    const timer = setTimeout(() => redraw({}), left % 1000);
    return () => clearTimeout(timer);
  });
  return <strong>{words.retrying(Math.ceil(left / 1000))}</strong>;
}
