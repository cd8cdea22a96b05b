/** What counts as a phrase's occurrence: its characters in order, in any case, as a pane shows them. */

import { readable } from "../markdown/json";

const SPACE = /\s/;
const isWord = (token: string) => /^\w$/.test(token);

/** Inside JSON, a line break is `\n`, and quotes and backslashes are escaped. Models curl their quotes. */
function sourceOf(token: string): string {
  if (SPACE.test(token)) return "(?:\\s|\\\\n)+";
  const slashes = token.lastIndexOf("\\") + 1;
  if (/["“”]/.test(token)) return `\\\\{${slashes},${2 * slashes + 1}}["“”]`;
  if (slashes > 0) return `\\\\{${slashes},${2 * slashes}}`;
  return /['‘’]/.test(token) ? "['‘’]" : token.replace(/[$()*+.?[\]^{|}]/, "\\$&");
}

/** Markdown's signs for emphasis and code, which a reader who copies from a pane has not seen. */
function signsBetween(before: string, after: string): string {
  if (SPACE.test(before + after)) return "[*`]{0,3}";
  return isWord(before) && isWord(after) ? "" : "(?:\\*\\*|`){0,2}";
}

/** The pattern is global. No part of it can match in two ways, so no text makes it backtrack far. */
export function patternOf(phrase: string): RegExp {
  const tokens = phrase.trim().match(/\s+|\\*["“”]|\\+|./gsu) ?? [];
  const hasSigns = /[*`]/.test(phrase);
  const sources = tokens.map((token, index) => {
    const before = tokens[index - 1];
    return (before && !hasSigns ? signsBetween(before, token) : "") + sourceOf(token);
  });
  return new RegExp(sources.join(""), "gi");
}

/** The text as a pane shows it or as it was written, whichever has the phrase. */
export function formWith(pattern: RegExp, text: string): string | undefined {
  const shown = readable(text);
  if (shown.search(pattern) >= 0) return shown;
  return shown !== text && text.search(pattern) >= 0 ? text : undefined;
}

/** The words inside the quotes that people put around a phrase, out of habit. */
export const unquoted = (phrase: string) => phrase.match(/^\s*["“'‘「]\s*(\S.*)["”'’」]\s*$/s)?.[1];
