/** Markdown as models write it, read into a tree that lacks nothing of what was said. */

import { Lexer, type MarkedToken, Tokenizer, type Tokens } from "marked";
import { BlockReader, cellsOf, MAX_COLUMNS } from "./blocks";
import { Spans } from "./spans";
import type { Block } from "./tree";

/** Each level of lists and quotations reads its text once more, so deeper ones stay as they were written. */
const MAX_DEPTH = 12;
/** The lexer takes quadratic time within one item, so a longer list or quotation goes on as a new one. */
const MAX_LENGTH = 40_000;

class ModelTokenizer extends Tokenizer {
  // HTML is ordinary text. So is a link definition, which would hide its line and tie distant blocks together.
  override html = () => undefined;
  override def = () => undefined;
  // A line of `=` or `-` under another is more often part of a sum than a heading's mark.
  override lheading = () => undefined;

  #depth = 0;

  override list(source: string): Tokens.List | undefined {
    return this.#nested(source, (lines) => super.list(lines));
  }

  override blockquote(source: string): Tokens.Blockquote | undefined {
    return this.#nested(source, (lines) => super.blockquote(lines));
  }

  override table(source: string): Tokens.Table | undefined {
    const [header = ""] = source.split("\n", 1);
    return cellsOf(header).length > MAX_COLUMNS ? undefined : super.table(source);
  }

  #nested<Token>(source: string, read: (lines: string) => Token): Token | undefined {
    const end = source.lastIndexOf("\n", MAX_LENGTH) + 1 || source.indexOf("\n") + 1;
    const lines = source.length > MAX_LENGTH && end > 0 ? source.slice(0, end) : source;
    const token = ++this.#depth > MAX_DEPTH ? undefined : read(lines);
    this.#depth--;
    return token;
  }
}

export function lex(source: string): Block[] {
  const spans = new Spans(source);
  const lexer = new Lexer({ gfm: true, tokenizer: new ModelTokenizer() });
  const reader = new BlockReader(spans);
  const tokens = lexer.blockTokens(spans.masked) as MarkedToken[];
  return tokens.map((token) => ({ source: spans.source(token.raw), node: reader.read(token) }));
}
