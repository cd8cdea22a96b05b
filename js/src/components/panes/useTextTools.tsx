import { useState } from "preact/hooks";
import { labels } from "../../labels";
import { CopyButton } from "../common/CopyButton";
import { TextButton } from "../common/TextButton";

/** Returns an entry's Copy and Raw buttons, and whether Raw is on. Copy takes `text` exactly, however it shows. */
export function useTextTools(text: string) {
  const [raw, setRaw] = useState(false);
  const words = labels.text;
  const tools = text && (
    <span class="maa-text-tools">
      <CopyButton text={text} />
      <TextButton label={words.raw} hint={words.rawHint} pressed={raw} onClick={() => setRaw(!raw)} />
    </span>
  );
  return { raw, tools };
}
