import { useState } from "preact/hooks";
import { labels } from "../../labels";
import { Button } from "./Button";

interface Props {
  text: string;
  /** Which part shows until the reader asks for all. Text that grows keeps its end. */
  keep?: "start" | "end";
  limit?: number;
}

/** Preformatted text that costs little to lay out, however long it is. */
export function LongText({ text, keep = "start", limit = 2_000 }: Props) {
  const [whole, setWhole] = useState(false);
  const clipped = !whole && text.length > limit;
  const clip = () => (keep === "start" ? `${text.slice(0, limit)}…` : `…${text.slice(-limit)}`);
  return (
    <>
      <pre>{clipped ? clip() : text}</pre>
      {clipped && (
        <Button look="flat" onClick={() => setWhole(true)}>
          {labels.showAll(text.length)}
        </Button>
      )}
    </>
  );
}
