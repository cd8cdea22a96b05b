/** Tells formulas from what only looks like them: prices, shell variables, regular expressions and paths. */

import { CJK } from "./emphasis";
import type { Formula } from "./tree";

/** No formula holds code or a blank line. Each scan also stops at the next delimiter, which keeps it linear. */
const upTo = (delimiter: string) =>
  String.raw`(?:(?!${delimiter}|\n[ \t>]*\n)(?:\\[^\n]|[^\\\x60]|\\(?=\n))){1,4000}`;

/** Matches each candidate whole. */
export const FORMULA = [
  String.raw`(?<!\$)\$\$(?!\$)${upTo(String.raw`\$\$`)}\$\$(?!\$)`,
  String.raw`(?<![\w$])\$(?:\\.|[^$\\\n\x60]){1,1000}\$(?![\d{$]|(?!th\b)\w)`,
  String.raw`(?<![/^])\\\(${upTo(String.raw`\\[()]`)}\\\)`,
  String.raw`(?<![\w/^])\\\[${upTo(String.raw`\\[[\]]`)}\\\]`,
].join("|");

const TEX_SIGN = /\\[a-zA-Z{]|[\^_=]/;
const REGEX_SIGN = /\\[dswDSW](?![a-zA-Z])|\.[*+]|\[\^|\[(?:a-z|A-Z|0-9)|^(?:a-z|A-Z|0-9)$/;
const WORD =
  /(?!log|sin|cos|tan|exp|max|min|mod)(?<![a-zA-Z])[a-zA-Z][a-z]{2}|(?<!\S)(?:or|to|vs|in|at)(?!\S)|[A-Z]{5}/;
/** As in `$HOME/$`, `$(pwd)/$` and `$5 ($`, where the second sign starts something new. */
const LOOSE_END = /(?<!\\)[/(:]$/;
/** Words that no operator joins, as between two prices. */
const SENTENCE = /[\w,.] (?!log|sin|cos|tan|mod)[a-z]{2,} [^-+*/=<>]|[，。；、]|\s\p{sc=Han}+\s/u;
const OPERATOR = /[\\^_=+*/<>-]/;

/** Reads a match of `FORMULA`, or returns null if it is more likely something else. */
export function readFormula(source: string, before: string): Formula | null {
  const delimiter = source.startsWith("$$") || source.startsWith("\\") ? source.slice(0, 2) : "$";
  const inside = source.slice(delimiter.length, -delimiter.length);
  // The lines of a formula in a quotation each start with its mark.
  const quoted = /\n *>[^\n]*$/.test(inside) && !/\n(?! *>)/.test(inside);
  const tex = (quoted ? inside.replace(/\n[ >]*/g, "\n") : inside).trim();
  if (!tex || REGEX_SIGN.test(tex) || (isProse(tex) && !standsAlone(inside))) return null;
  if (delimiter === "$" && isMoneyOrVariable(inside, before)) return null;
  if (delimiter === "\\[" && inside === tex && !OPERATOR.test(tex)) return null; // An escaped \[1\].
  return { type: "formula", tex, display: delimiter === "$$" || delimiter === "\\[", source };
}

const isProse = (tex: string) =>
  !TEX_SIGN.test(tex) && (WORD.test(tex) || CJK.test(tex) || tex.includes("\n"));

/** Its delimiters have lines of their own. */
const standsAlone = (inside: string) => /^ *\n/.test(inside) && /\n[ \t>]*$/.test(inside);

function isMoneyOrVariable(inside: string, before: string): boolean {
  const [spaceFirst, spaceLast] = [/^\s/.test(inside), /\s$/.test(inside)];
  if (!inside.includes("\\") && SENTENCE.test(inside)) return true;
  if (!spaceFirst && !spaceLast) return LOOSE_END.test(inside) || /^\(\w{2,}\)$|^[\d.,]+[|~-]$/.test(inside);
  // Some models write `$ x^2 $`, but `5 $ + 3 $` is money and `a*$ ` the end of a pattern.
  const padded = spaceFirst && spaceLast && !/(?:\d |[*+)\]])$/.test(before);
  return !(padded && (TEX_SIGN.test(inside) || /^ [a-zA-Z] $/.test(inside)));
}
