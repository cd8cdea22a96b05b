import type { ComponentChildren } from "preact";
import { LongText } from "../common/LongText";

interface Props {
  title: ComponentChildren;
  text: string;
  raw: boolean;
  keep?: "end";
}

/** One titled row of a tool's card. */
export function ToolPart({ title, text, raw, keep }: Props) {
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
