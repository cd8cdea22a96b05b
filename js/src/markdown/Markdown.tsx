import type { MarkedToken } from "marked";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { toNodes } from "./nodes";
import { MarkdownStream } from "./stream";

function Section({ tokens }: { tokens: MarkedToken[] }) {
  return <div>{toNodes(tokens)}</div>;
}

/** Preact skips a component's node that it has seen before, so a finished section is drawn only once. */
const drawn = new WeakMap<MarkedToken[], VNode>();

function drawSection(tokens: MarkedToken[], index: number): VNode {
  const node = drawn.get(tokens) ?? <Section key={index} tokens={tokens} />;
  drawn.set(tokens, node);
  return node;
}

export function Markdown({ text, growing = false }: { text: string; growing?: boolean }) {
  const stream = useMemo(() => new MarkdownStream(), []);
  const { sections, unread } = stream.read(text, growing);
  const inCode = sections.at(-1)?.at(-1)?.type === "code";
  return (
    <div class="maa-markdown">
      {sections.map(drawSection)}
      {unread && (inCode ? <pre class="maa-unread">{unread}</pre> : <p class="maa-unread">{unread}</p>)}
    </div>
  );
}
