import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { LongText } from "../components/common/LongText";
import { useSought } from "../components/search/sought";
import { usePart } from "../components/usePart";
import { draw } from "./nodes";
import { MarkdownStream } from "./stream";
import type { Block } from "./tree";

/** Even in linear time, more than this could hold the page up. The rest shows as it was written. */
const MOST_FORMATTED = 250_000;

function Section({ blocks }: { blocks: Block[] }) {
  return <div>{blocks.map(({ node }) => draw(node))}</div>;
}

/** Preact skips a component's node that it has seen before, so a finished section is drawn only once. */
const drawn = new WeakMap<Block[], VNode>();

function drawSection(blocks: Block[], index: number): VNode {
  const node = drawn.get(blocks) ?? <Section key={index} blocks={blocks} />;
  drawn.set(blocks, node);
  return node;
}

interface Props {
  text: string;
  growing?: boolean;
  /** Show the text exactly as it was written. */
  raw?: boolean;
}

export function Markdown({ text, growing = false, raw = false }: Props) {
  const lexer = usePart("markdown");
  const stream = useMemo(() => lexer && new MarkdownStream(lexer.lex), [lexer]);
  const inSource = useSought(text) === "source";
  if (raw || inSource) return <LongText text={text} keep={growing ? "end" : "start"} raw />;
  const [formatted, rest] = [text.slice(0, MOST_FORMATTED), text.slice(MOST_FORMATTED)];
  const { sections, unread } = stream?.read(formatted, growing && !rest) ?? {
    sections: [],
    unread: formatted,
  };
  const last = sections.at(-1)?.at(-1)?.node;
  const inCode = typeof last === "object" && last?.type === "code";
  return (
    <div class="maa-markdown">
      {sections.map(drawSection)}
      {unread && (inCode ? <pre class="maa-unread">{unread}</pre> : <p class="maa-unread">{unread}</p>)}
      {rest && <LongText text={rest} keep={growing ? "end" : "start"} />}
    </div>
  );
}
