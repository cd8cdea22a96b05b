/** Markdown as models write it, read into marked's tokens. */

import { Hooks, Lexer, type MarkedToken, Tokenizer, type Tokens } from "marked";

// CommonMark wants a space beside `**` when punctuation is on its other side, and CJK text has no spaces.
// So near CJK, that punctuation counts as a letter.
const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uffef]/u;
const PUNCTUATION_BESIDE_STAR = /(?![*_])(?:[\p{P}\p{S}](?=\*)|(?<=\*)[\p{P}\p{S}])/gu;
/** Far enough to see past `***`. */
const NEAR = 4;

class ModelHooks extends Hooks {
  /** The lexer looks for closing delimiters in this copy of the source. */
  override emStrongMask(source: string): string {
    return source.replace(PUNCTUATION_BESIDE_STAR, (mark, at: number) =>
      CJK.test(source.slice(Math.max(0, at - NEAR), at + NEAR + 1)) ? "a".repeat(mark.length) : mark,
    );
  }
}

class ModelTokenizer extends Tokenizer {
  // HTML is ordinary text. So is a link definition, which would hide its line and tie distant blocks together.
  override html = () => undefined;
  override tag = () => undefined;
  override def = () => undefined;

  /** With no previous character, a delimiter may open whatever follows it. */
  override emStrong(source: string, masked: string, previous = ""): Tokens.Em | Tokens.Strong | undefined {
    const nearCjk = source.startsWith("*") && CJK.test(previous + source.slice(0, NEAR));
    return super.emStrong(source, masked, nearCjk ? "" : previous);
  }
}

export function lex(source: string): MarkedToken[] {
  const lexer = new Lexer({
    gfm: true,
    breaks: true,
    tokenizer: new ModelTokenizer(),
    hooks: new ModelHooks(),
  });
  try {
    return lexer.lex(source) as MarkedToken[];
  } catch {
    // Nesting that is deep enough overflows the lexer's stack. The text must show all the same.
    return [{ type: "code", raw: source, text: source }];
  }
}
