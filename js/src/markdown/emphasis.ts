/**
 * Tells emphasis from the stars and tildes of arithmetic, ranges and patterns. It counts only around whole
 * words, since a sign that shows does less harm than one that is lost. Underscores never count, because
 * `__init__` and `__bold__` look the same.
 */

import { markup, type Node } from "./tree";

export const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uffef]/u;

const TAGS: Record<string, string> = { "*": "em", "**": "strong", "~~": "del" };
/** Not the stars that unpack arguments, as in `f(*pair)` and `**kwargs`. */
const SIGNS = /(?<![*\\]|\w\()\*{1,3}(?!\*|(?:kw)?args\b(?!\*))|(?<![~\\])~~(?!~)/g;
/** Older signs are given up, which bounds both the search for a partner and the nesting. */
const MOST_OPEN = 8;

/** A space, an end of the text, an emoji, or punctuation that is never part of a formula or a path. */
const BOUNDARY = /^(?:$|\s|(?!\p{ASCII}|[×÷·±−°])[\p{P}\p{S}\p{Cs}]|\ufe0f)/u;
const BEFORE_WORDS = /[([{"':;,>/*~-]/;
const AFTER_WORDS = /^(?:[)\]}"',;:!?(</*~-]|\.(?!\w))/;
const ASCII_MARK = /[!-)+-/:-@[-`{-}]/;

/** A run of signs, with the character before it and the two after it. */
interface Run {
  signs: string;
  before: string;
  after: string;
}

/** Chinese has no spaces to go by. There one star is as often a product, and two tildes a tone of voice. */
const isBoldInCjk = ({ signs, before, after }: Run) =>
  signs.startsWith("**") && CJK.test(before + after.charAt(0));

function opens(run: Run): boolean {
  const first = run.after.charAt(0);
  const isPatternOrProduct = run.signs === "*" && (/[.,;:/)\]]/.test(first) || /\p{Pe}/u.test(run.before));
  if (!first.trim() || isPatternOrProduct) return false;
  return (
    BOUNDARY.test(run.before) ||
    isBoldInCjk(run) ||
    (BEFORE_WORDS.test(run.before) && !ASCII_MARK.test(first))
  );
}

function closes(run: Run): boolean {
  const isQuoted = /["']/.test(run.before) && run.after.startsWith(run.before);
  const isProduct = run.signs === "*" && /^\p{Ps}/u.test(run.after);
  if (!/[^\s/([{]/.test(run.before) || isQuoted || isProduct) return false;
  const isPower = /^\d/.test(run.after) && !BOUNDARY.test(run.before);
  return BOUNDARY.test(run.after) || AFTER_WORDS.test(run.after) || (isBoldInCjk(run) && !isPower);
}

/** Three stars are two signs in one, which may pair one at a time. */
function sharedSign(opening: Run, closing: Run): string | undefined {
  const [shorter = "", longer] = [opening.signs, closing.signs].sort();
  return shorter && (shorter === longer || longer === "***") ? shorter.slice(0, 2) : undefined;
}

/** `plain` reads the text between the signs. */
export function withEmphasis(text: string, plain: (text: string) => Node[]): Node[] {
  const nodes: Node[] = [];
  let open: (Run & { at: number })[] = [];
  let end = 0;

  function close(run: Run): boolean {
    const index = open.findLastIndex((opening) => sharedSign(opening, run));
    const opening = open[index];
    const sign = opening && sharedSign(opening, run);
    if (!sign) return false;
    nodes.push(markup(TAGS[sign] ?? "", nodes.splice(opening.at + 1)));
    nodes[opening.at] = opening.signs = opening.signs.slice(sign.length);
    run.signs = run.signs.slice(sign.length);
    open.length = opening.signs ? index + 1 : index;
    return true;
  }

  for (const { 0: signs, index } of text.matchAll(SIGNS)) {
    for (const node of plain(text.slice(end, index))) nodes.push(node);
    end = index + signs.length;
    const run = { signs, before: text.charAt(index - 1), after: text.slice(end, end + 2) };
    if (closes(run) && close(run)) close(run);
    else if (opens(run)) open = [...open.slice(1 - MOST_OPEN), { ...run, at: nodes.length }];
    // A sign in the middle of a word shows that here such signs are meant as they are.
    else open = open.filter((opening) => opening.signs !== signs);
    nodes.push(run.signs);
  }
  return nodes.concat(plain(text.slice(end)));
}
