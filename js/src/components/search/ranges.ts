/** The app's own words around what was said, and the source that MathML carries unseen. */
const NOT_SAID =
  "button, annotation, .maa-quiet, .maa-status, .maa-caption > strong, :not(.maa-tool) > summary";
const STARTS_A_LINE = "br, div, p, pre, li, td, th, h1, h2, h3, h4, h5, h6";
const MOST_RANGES = 1000;

/** Where a pattern occurs in the text that an element shows, however many nodes an occurrence spans. */
export function rangesOf(element: Element, pattern: RegExp): Range[] {
  const nodes: [node: Node, start: number][] = [];
  let text = "";
  function read(node: Node) {
    if (node instanceof Text) {
      nodes.push([node, text.length]);
      text += node.data;
    } else if (node instanceof Element && !node.matches(NOT_SAID)) {
      if (node.matches(STARTS_A_LINE)) text += "\n";
      node.childNodes.forEach(read);
    }
  }
  read(element);

  let index = 0;
  /** The place before (0) or after (1) a character. Characters are asked for in order. */
  function place(character: number, side: 0 | 1): [Node, number] {
    while ((nodes[index + 1]?.[1] ?? Infinity) <= character) index++;
    const [node, start] = nodes[index] as [Node, number];
    return [node, character - start + side];
  }
  const ranges: Range[] = [];
  for (const match of text.matchAll(pattern)) {
    const range = new Range();
    range.setStart(...place(match.index, 0));
    range.setEnd(...place(match.index + match[0].length - 1, 1));
    if (ranges.push(range) === MOST_RANGES) break;
  }
  return ranges;
}
