/**
 * Formulas and inline code are found first, and the lexer sees only a stand-in for each. So nothing in them
 * can split a table's cell, start a list or become emphasis.
 */

import { FORMULA, readFormula } from "./formulas";
import { markup, type Node } from "./tree";

/** Unicode keeps these two for a program's own use. Should a text have one, it gets a stand-in too. */
const [OPEN, CLOSE] = ["\ufdd0", "\ufdd1"];
const STAND_IN = /\ufdd0(\d+)\ufdd1/g;

const FENCED = String.raw`^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?(?<fence>\x60{3,}(?!.*\x60)|~{3,})[^]*?(?:^[ \t>]*\k<fence>[\x60~]* *$|(?![^]))`;
const INLINE_CODE = String.raw`(?<![\x60a-zA-Z])(?<ticks>\x60{1,3})(?!\x60)(?<code>.*?[^\x60\n])\k<ticks>(?!\x60)`;
const SPAN = new RegExp(
  String.raw`${FENCED}|${INLINE_CODE}|(?<formula>${FORMULA})|(?<literal>\\[\\$|\x60])`,
  "gm",
);

/** Typesetting more at once would hold the page up, so any further ones stay as they were written. */
const MOST_FORMULAS = 2_000;

export class Spans {
  /** The source, with the stand-ins. */
  readonly masked: string;
  readonly #spans: { source: string; node: Node }[] = [];
  #formulas = 0;

  constructor(source: string) {
    this.masked = this.#mask(source.replace(/[\ufdd0\ufdd1]/g, (own) => this.standIn(own, own)));
  }

  /** A part of `masked` as it was written. */
  source(masked: string): string {
    return masked.replace(STAND_IN, (_, index) => this.#spans[index]?.source ?? "");
  }

  /** A part of `masked` as text, formulas and code. */
  nodes(masked: string): Node[] {
    const pieces = masked.split(STAND_IN);
    return pieces.flatMap((piece, at) => (at % 2 ? this.#spans[Number(piece)]?.node : piece) || []);
  }

  /** Returns what takes the place of `source` in masked text. */
  standIn(source: string, node: Node): string {
    return `${OPEN}${this.#spans.push({ source, node }) - 1}${CLOSE}`;
  }

  #mask(text: string): string {
    let masked = "";
    let end = 0;
    SPAN.lastIndex = 0;
    for (let match = SPAN.exec(text); match; match = SPAN.exec(text)) {
      if (match.groups?.fence) continue;
      const source = this.source(match[0]);
      const node = this.#read(match, source);
      if (node === null) {
        SPAN.lastIndex = match.index + 1; // Its closing sign may open a formula.
        continue;
      }
      masked += text.slice(end, match.index) + this.standIn(source, node);
      end = SPAN.lastIndex;
    }
    return masked + text.slice(end);
  }

  #read({ groups, input, index }: RegExpExecArray, source: string): Node | null {
    if (groups?.formula) {
      const formula = readFormula(source, input.slice(Math.max(0, index - 2), index));
      return formula && ++this.#formulas > MOST_FORMULAS ? source : formula;
    }
    return groups?.code ? markup("code", [this.source(groups.code)]) : source;
  }
}
