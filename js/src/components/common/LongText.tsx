import { useMemo, useState } from "preact/hooks";
import { labels } from "../../labels";
import { readable } from "../../markdown/json";
import { useSought } from "../search/sought";
import { Button } from "./Button";

const USUAL_LIMIT = 2_000;
/** Whoever asks for the raw text wants all of it, short of what would stall the page. */
const RAW_LIMIT = 50_000;

interface Props {
  text: string;
  /** Which part shows until the reader asks for all. Text that grows keeps its end. */
  keep?: "start" | "end";
  limit?: number;
  /** Leave even JSON's escapes as they are. */
  raw?: boolean;
}

/** Preformatted text that costs little to lay out, however long it is. */
export function LongText({ text: written, keep = "start", limit = USUAL_LIMIT, raw = false }: Props) {
  const [whole, setWhole] = useState(false);
  const text = useMemo(() => (raw ? written : readable(written)), [written, raw]);
  const sought = useSought(text) !== null;
  const most = raw ? RAW_LIMIT : limit;
  const clipped = !whole && !sought && text.length > most;
  const clip = () => (keep === "start" ? `${text.slice(0, most)}…` : `…${text.slice(-most)}`);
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
