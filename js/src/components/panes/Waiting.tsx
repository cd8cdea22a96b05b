import { useEffect, useState } from "preact/hooks";
import { labels } from "../../labels";
import type { ReplyItem } from "../../protocol";
import type { Row } from "../../store/transcripts";

/** A shorter pause in the middle of a reply is nothing to tell of. */
const NOTABLE_PAUSE_SECONDS = 5;
const words = labels.reply;

/** For how long a model call has brought nothing, or when it is tried again. */
export function Waiting({ item, row, begun }: { item: ReplyItem; row: Row; begun: boolean }) {
  const [, redraw] = useState({});
  useEffect(() => {
    const timer = setInterval(() => redraw({}), 500);
    return () => clearInterval(timer);
  }, []);
  const secondsSince = (moment: number) => Math.floor((performance.now() - moment) / 1000);

  if (!begun && item.error !== null) {
    const overdue = secondsSince(row.received + 1000 * (item.retry_in ?? 0));
    return (
      <p class="maa-mark" data-tone="warn">
        <strong>{words.retrying(-overdue)}</strong> · {item.error}
        {overdue > 0 && <Elapsed seconds={secondsSince(row.heard)} />}
      </p>
    );
  }
  const seconds = secondsSince(row.heard);
  if (begun && seconds < NOTABLE_PAUSE_SECONDS) return null;
  return (
    <p class="maa-waiting">
      {begun ? words.silent : words.waiting}
      {seconds > 0 ? <Elapsed seconds={seconds} /> : "…"}
    </p>
  );
}

function Elapsed({ seconds }: { seconds: number }) {
  return <span role="timer"> · {words.elapsed(Math.floor(seconds / 60), seconds % 60)}</span>;
}
