import { labels } from "../../labels";
import type { ToolItem } from "../../protocol";
import { LongText } from "../common/LongText";
import { Thumbnails } from "../common/Thumbnails";
import { useView } from "../context";
import { useTextTools } from "./useTextTools";

const UNDER_WAY: readonly ToolItem["status"][] = ["pending", "confirming", "running"];
const words = labels.tool;

/** `folded` is for while a confirmation shows the arguments itself. */
export function ToolCard({ item, folded }: { item: ToolItem; folded: boolean }) {
  const { room } = useView();
  const { name, output, result } = item;
  const offline = UNDER_WAY.includes(item.status) && !room.connected && !room.timeline.inPast.value;
  const status = offline ? "offline" : item.status;
  const given = item.arguments === "{}" ? "" : item.arguments;
  const { raw, tools } = useTextTools(result || output || given);
  return (
    <details class="maa-tool" data-status={status} open={!folded}>
      <summary>
        <span class="maa-name maa-code">{name}</span>
        {item.still_running && <span class="maa-tag">{words.stillRunning}</span>}
        <span class="maa-status" data-status={status}>
          {offline ? labels.connection.unknown : words.status[item.status]}
        </span>
      </summary>
      {tools}
      <div class="maa-parts">
        <Part title={words.arguments} text={given} raw={raw} />
        <Part title={words.output} text={output} raw={raw} keep="end" />
        <Part title={words.result} text={result} raw={raw} />
        <Thumbnails ids={item.images} />
      </div>
    </details>
  );
}

function Part({ title, text, raw, keep }: { title: string; text: string; raw: boolean; keep?: "end" }) {
  if (!text) return null;
  return (
    <>
      <span class="maa-quiet">{title}</span>
      <div>
        <LongText text={text} keep={keep} raw={raw} />
      </div>
    </>
  );
}
