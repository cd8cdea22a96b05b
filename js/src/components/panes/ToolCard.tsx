import { labels } from "../../labels";
import type { ToolItem } from "../../protocol";
import { LongText } from "../common/LongText";
import { Thumbnails } from "../common/Thumbnails";

const words = labels.tool;

/** `folded` is for while a confirmation shows the arguments itself. */
export function ToolCard({ item, folded }: { item: ToolItem; folded: boolean }) {
  const { name, status, output, result } = item;
  return (
    <details class="maa-tool" data-status={status} open={!folded}>
      <summary>
        <span class="maa-name maa-code">{name}</span>
        {item.still_running && <span class="maa-tag">{words.stillRunning}</span>}
        <span class="maa-status" data-status={status}>
          {words.status[status]}
        </span>
      </summary>
      <div class="maa-parts">
        <Part title={words.arguments} text={item.arguments === "{}" ? "" : item.arguments} />
        <Part title={words.output} text={output} keep="end" />
        <Part title={words.result} text={result} />
        <Thumbnails ids={item.images} />
      </div>
    </details>
  );
}

function Part({ title, text, keep }: { title: string; text: string; keep?: "end" }) {
  if (!text) return null;
  return (
    <>
      <span class="maa-quiet">{title}</span>
      <div>
        <LongText text={text} keep={keep} />
      </div>
    </>
  );
}
