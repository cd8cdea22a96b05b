/** Turns tokens into elements. No text from a model is ever parsed as markup or fetched as a URL. */

import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChild, h } from "preact";

const SAFE_URL = /^(?:https?:\/\/|mailto:)/i;
/** Drawing recurses, so structure below this depth shows as its source. */
const MAX_DEPTH = 24;

export function toNodes(tokens: readonly Token[], depth = 0): ComponentChild[] {
  return tokens.map((token) => (depth > MAX_DEPTH ? token.raw : toNode(token as MarkedToken, depth)));
}

function toNode(token: MarkedToken, depth: number): ComponentChild {
  const inside = (parent: { tokens: Token[] }) => toNodes(parent.tokens, depth + 1);
  switch (token.type) {
    case "space":
      return null;
    case "br":
    case "hr":
      return h(token.type, null);
    case "blockquote":
    case "del":
    case "em":
    case "strong":
      return h(token.type, null, inside(token));
    case "paragraph":
      return <p>{inside(token)}</p>;
    case "heading":
      return h(`h${token.depth}`, null, inside(token));
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list": {
      const items = token.items.map((item) => <li>{inside(item)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token, inside);
    case "link":
      return token.autolink ? link(token.href, token.text) : link(decodeEntities(token.href), inside(token));
    case "image":
      return link(decodeEntities(token.href), `[${token.text || token.href}]`);
    case "text":
      return token.tokens ? toNodes(token.tokens, depth + 1) : decodeEntities(token.text);
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}

function link(url: string, label: ComponentChild): ComponentChild {
  if (!SAFE_URL.test(url)) return label;
  return (
    <a href={url} title={url} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table, inside: (cell: Tokens.TableCell) => ComponentChild) {
  const row = (cells: Tokens.TableCell[]) => (
    <tr>
      {cells.map((cell) => h(cell.header ? "th" : "td", { style: { textAlign: cell.align } }, inside(cell)))}
    </tr>
  );
  return (
    <table>
      <thead>{row(header)}</thead>
      <tbody>{rows.map(row)}</tbody>
    </table>
  );
}

/** The lexer resolves numeric entities, but leaves named ones to the browser. */
function decodeEntities(text: string): string {
  return text.replace(/&[a-z][a-z\d]{1,31};/gi, (entity) => {
    const decoder = document.createElement("span");
    decoder.innerHTML = entity;
    return decoder.textContent;
  });
}
