/** Turns the tree into elements. No text from a model is ever parsed as markup or fetched as a URL. */

import { type ComponentChild, h } from "preact";
import { CodeBlock } from "./CodeBlock";
import { Typeset } from "./Typeset";
import type { Node } from "./tree";

/** A displayed formula ends its own line, so the line end after it would add an empty one. */
function drawChild(node: Node, index: number, siblings: Node[]): ComponentChild {
  const before = siblings[index - 1];
  const afterBlock = typeof before === "object" && before.type === "formula" && before.display;
  return afterBlock && typeof node === "string" ? node.replace(/^ *\n/, "") : draw(node);
}

export function draw(node: Node | null): ComponentChild {
  if (node === null || typeof node === "string") return node;
  switch (node.type) {
    case "markup":
      return h(node.tag, node.attributes ?? null, node.children.map(drawChild));
    case "link":
      return (
        <a href={node.url} title={node.url} target="_blank" rel="noopener noreferrer">
          {node.children.map(draw)}
        </a>
      );
    case "formula":
      return <Typeset {...node} />;
    case "code":
      return <CodeBlock {...node} />;
  }
}
