/** Turns marked's blocks into nodes. A block that would lose a sign with a meaning stays as it was written. */

import type { MarkedToken, Token, Tokens } from "marked";
import { CJK } from "./emphasis";
import { inlineNodes } from "./inline";
import type { Spans } from "./spans";
import { type Code, markup, type Node } from "./tree";

/** Short rows are filled up, so a table with no such limit could grow with the square of its source. */
export const MAX_COLUMNS = 64;

/** Not `* * * * *`, which is a schedule, or `______`, which is a blank to fill in. */
const RULE = /^\s*(?:-+|\*\*\*)\s*$/;
/** As in `>= 5`, `> 0.5` and Python's `>>>`. */
const GREATER_THAN = /^ *>(?:\S| \d(?!\d*[.)] ))/m;
/** As in `# of trials: 30`. */
const NUMBER_OF = /^ *# of /;
const LIST_MARKER = /\S+/;
/** Each bullet looks like its sign, which may be a minus, a plus or a times. */
const BULLETS: Record<string, string> = { "-": "–", "*": "•" };

export class BlockReader {
  readonly #spans: Spans;

  constructor(spans: Spans) {
    this.#spans = spans;
  }

  /** Returns null for blank lines. */
  read(token: MarkedToken): Node | null {
    if (token.type === "space") return null;
    return this.#structure(token) ?? markup("p", this.#text(token.raw));
  }

  #structure(token: MarkedToken): Node | null {
    switch (token.type) {
      case "hr":
        return RULE.test(token.raw) ? markup("hr", []) : null;
      case "heading":
        if (!token.text || NUMBER_OF.test(token.raw)) return null;
        return markup(`h${token.depth}`, this.#text(token.raw.replace(/^ *#+\s*/, "")));
      case "blockquote":
        if (!token.text.trim() || GREATER_THAN.test(token.raw)) return null;
        return markup("blockquote", this.#children(token.tokens));
      case "code":
        return token.text.trim() ? this.#code(token) : null;
      case "list":
        // The answer "42." is no list.
        return token.items.some(({ text }) => text.trim()) ? this.#list(token) : null;
      case "table":
        return this.#table(token);
      default:
        return null;
    }
  }

  #children(tokens: Token[]): Node[] {
    // The text of a list that has no blank lines needs no paragraph of its own.
    return tokens.flatMap((token, index) =>
      index === 0 && token.type === "text" ? this.#text(token.raw) : (this.read(token as MarkedToken) ?? []),
    );
  }

  #text(masked: string): Node[] {
    return inlineNodes(masked.trimEnd(), this.#spans);
  }

  #code({ raw, text, codeBlockStyle }: Tokens.Code): Code {
    const [, fence, info = ""] = (codeBlockStyle ? null : /^ *(`+|~+)(.*)/.exec(raw)) ?? [];
    const closed = fence === undefined || raw.trimEnd().endsWith(fence);
    return { type: "code", text: this.#spans.source(text), info: this.#spans.source(info.trim()), closed };
  }

  /** Each item keeps its own number, where Markdown would count on from the first. */
  #list({ ordered, start, items }: Tokens.List): Node {
    let widest = 0;
    const rows = items.map((item) => {
      const marker = LIST_MARKER.exec(item.raw)?.[0] ?? "";
      widest = Math.max(widest, marker.length);
      const style = { listStyleType: `"${BULLETS[marker] ?? marker} "` };
      return markup("li", this.#item(item), {
        style,
        ...(ordered && { value: Number.parseInt(marker, 10) }),
      });
    });
    const style = { paddingLeft: `${widest + 1.5}ch` };
    return ordered ? markup("ol", rows, { style, start: Number(start) }) : markup("ul", rows, { style });
  }

  #item({ task, checked, tokens }: Tokens.ListItem): Node[] {
    const [first, ...rest] = tokens.filter(({ type }) => type !== "checkbox");
    if (!task || !first) return this.#children(tokens);
    // The lexer leaves the box in the text of a list that has blank lines.
    const text = tokens[0] === first ? first.raw.replace(/^\[.\] /, "") : first.raw;
    return [
      checked ? "☑ " : "☐ ",
      ...this.#text(text),
      ...rest.flatMap((token) => this.read(token as MarkedToken) ?? []),
    ];
  }

  /** A row keeps all its cells, where Markdown would drop those that the header lacks. */
  #table({ raw, align }: Tokens.Table): Node | null {
    const [header = [], , ...body] = raw.trim().split("\n").map(cellsOf);
    const columns = body.reduce((most, cells) => Math.max(most, cells.length), header.length);
    if (columns > MAX_COLUMNS) return null;
    const row = (tag: string, cells: string[]) =>
      markup(
        "tr",
        Array.from({ length: columns }, (_, column) => {
          const text = cells[column] ?? "";
          return markup(text ? tag : "td", this.#text(text), {
            style: { textAlign: align[column] ?? "", minWidth: leastWidth(text) },
          });
        }),
      );
    const rows = body.map((cells) => row("td", cells));
    return markup("table", [markup("thead", [row("th", header)]), markup("tbody", rows)], { tabIndex: 0 });
  }
}

/** Chinese may break after any character, so a narrow table would squeeze its columns to one or two. */
function leastWidth(cell: string): string {
  const characters = cell.split(CJK).length - 1;
  return characters > 0 ? `${Math.min(characters, 6 + Math.floor(characters / 6), 16)}em` : "";
}

export function cellsOf(row: string): string[] {
  const inside = row.trim().replace(/^\||\|$/g, "");
  return inside.split("|").map((cell) => cell.trim());
}
