import { useMemo } from "preact/hooks";
import { CopyButton } from "../components/common/CopyButton";
import { usePart } from "../components/usePart";
import { labels } from "../labels";
import type { CodeNode } from "../parts/code";
import type { Code } from "./tree";

/** A block gets its colours when it ends, so that each chunk of it costs no more than plain text does. */
export function CodeBlock({ text, info, closed }: Code) {
  const [language = ""] = info.toLowerCase().split(/[\s:]/, 1);
  const colours = usePart("code", closed && language !== "");
  const coloured = useMemo(
    () => colours?.highlight(text, language)?.map(drawToken),
    [colours, text, language],
  );
  return (
    <div class="maa-code-block">
      <div class="maa-caption">
        {info}
        <CopyButton text={text} label={labels.text.copyCode} />
      </div>
      <pre>
        <code>{coloured ?? text}</code>
      </pre>
    </div>
  );
}

function drawToken(node: CodeNode) {
  if (node.type !== "element") return "value" in node && node.value;
  const [scope] = node.properties.className as string[];
  return <span class={scope}>{node.children.map(drawToken)}</span>;
}
