/** Reads the text inside a block. Whatever is not surely Markdown stays as it was written. */

import { withEmphasis } from "./emphasis";
import { looksLikeJson, readable } from "./json";
import type { Spans } from "./spans";
import type { Node } from "./tree";

// Only these schemes make a link, so `handlers[0](event)` and `[a](javascript:b)` are plain text.
const TARGET = /(?<url>(?:https?:\/\/|mailto:)(?:[^\s()]|\([^\s()]*\)){1,2000})(?<title> "[^"\n]{0,200}")?/;
const LABEL = /(?<label>(?:[^[\]\n]|\[[^[\]\n]*\]){1,500})/;
/** It ends at a star or at Chinese punctuation too, where no space follows it. */
const BARE_URL =
  /\b(?:https?:\/\/|www\.)\w(?:[^\s*<>()[\]"|\u3000-\u303f\uff00-\uffef\ufdd0]|\(\w*\)){0,2000}(?<![.,;:!?'~])/;
const EMAIL = /(?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]+(?:\.[a-z\d-]+){0,8}\.[a-z]{2,}\b(?!:)/;
const LINK = new RegExp(
  String.raw`(?<image>!?)\[${LABEL.source}\]\(${TARGET.source}\)|${BARE_URL.source}|(?<email>${EMAIL.source})`,
  "gi",
);

export function inlineNodes(text: string, spans: Spans): Node[] {
  if (looksLikeJson(text)) return [readable(spans.source(text))];
  const read = (masked: string) => withEmphasis(masked, (plain) => spans.nodes(plain));

  function hideLink(written: string, ...rest: unknown[]): string {
    const { image, label, url, title = "", email } = rest.at(-1) as Record<string, string | undefined>;
    const scheme = email ? "mailto:" : /^www/i.test(written) ? "http://" : "";
    // An image is a link too, so that nothing is fetched.
    const children = label?.trim() ? read(image ? `[${label}]` : label) : spans.nodes(written);
    const link = { type: "link", url: spans.source(url ?? scheme + written), children } as const;
    return spans.standIn(written, link) + (label?.trim() ? title : "");
  }

  return read(text.replace(LINK, hideLink));
}
