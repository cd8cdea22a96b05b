/** Markdown as models write it, read into marked's tokens. */

import { Lexer, type MarkedToken, Tokenizer, type Tokens } from "marked";

const BOLD = /^\*\*(?![\s*])([^*\n]{1,500})(?<![\s\\])\*\*(?!\*)/;
const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uffef]/u;

class ModelTokenizer extends Tokenizer {
  // HTML is ordinary text. So is a link definition, which would hide its line and tie distant blocks together.
  override html = () => undefined;
  override tag = () => undefined;
  override def = () => undefined;

  /** CommonMark wants a space beside `**` when punctuation is on its other side, and CJK has no spaces. */
  override emStrong(source: string, masked: string, previous = ""): Tokens.Em | Tokens.Strong | undefined {
    const [raw, text] = BOLD.exec(source) ?? [];
    if (raw && text && CJK.test(previous + source.slice(0, raw.length + 1))) {
      return { type: "strong", raw, text, tokens: this.lexer.inlineTokens(text) };
    }
    return super.emStrong(source, masked, previous);
  }
}

export function lex(source: string): MarkedToken[] {
  try {
    return new Lexer({ gfm: true, breaks: true, tokenizer: new ModelTokenizer() }).lex(
      source,
    ) as MarkedToken[];
  } catch {
    // Nesting that is deep enough overflows the lexer's stack. The text must show all the same.
    return [{ type: "code", raw: source, text: source }];
  }
}
