/** What is shown is what was said. */

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readable } from "../src/markdown/json";
import { lex } from "../src/markdown/lexer";
import type { Node } from "../src/markdown/tree";

const nodesOf = (text: string) => lex(text).flatMap(({ node }) => node ?? []);

/** The tree in one line, with paragraphs left unmarked. */
function outline(node: Node): string {
  if (typeof node === "string") return node;
  if (node.type === "formula") return `‹${node.display ? "display" : "math"} ${node.tex}›`;
  if (node.type === "code") return `‹block ${node.info}:${node.text}›`;
  const inside = node.children.map(outline).join("");
  if (node.type === "link") return `‹${inside} → ${node.url}›`;
  if (node.tag === "li") return `‹${JSON.parse(node.attributes?.style?.listStyleType ?? "")}${inside}›`;
  return /^(p|[ou]l|table|thead|tbody)$/.test(node.tag) ? inside : `‹${node.tag} ${inside}›`;
}

const shown = (text: string) => nodesOf(text).map(outline).join("\n");

/** Words with signs that Markdown would take for its own. */
const WORDS = String.raw`
  2*3*4 2**10 3**2 a*b*c (a+b)*(c+d)*e x[i]*y[j]*z 长*宽*高 （a+b）*（c+d）*2 面积**2 3.5*1e3*x
  20~25度 40~60 ~5 ~/a 好的~~谢谢~~ 1~~2
  __init__.py __name__ _private_ class_ snake_case_name ___
  *.py **/*.js src/**/a/**/b **/build/** *.tar.* f(*pair) *args **kwargs COUNT(*) "*" .*foo.* -*-
  C:\Users\_me\*.txt \\server\share\.git \d+\.\d+ ^\[a-z\]\*$ s/\(a\)/\1/ \(\d+\) \[1\] \# \_a\_ \*a\*
  &amp; &lt;b&gt; &#65; &copy; ?a=1&copy=2 <b> </div> <std::vector> [1] [a][b] f[0](x) ![a](b.png) [a]()
  $5 $10.50 5$ US$5 $5-$10 $5/$10 $HOME/$USER $a,$b $(pwd)/$(x) $$$ \$5 $5k
`
  .trim()
  .split(/\s+/);

describe("what is not Markdown stays as written", () => {
  test.each([
    ...WORDS,
    "2**10 + 3**2 and 2 * 3 * 4",
    "20~25度，40~60",
    "It costs $5 or $10, or 5 $ + 3 $ = 8 $, between $5 and 10$.",
    "价格是$5，或者10$。",
    "Is it $$ or $$?",
    `echo "$a" "$b" \${c}\${d}`,
    "it`s John`s",
    "a line that ends in \\\nthe next",
    "def f():\n    return  1",
    '[docs]: https:/example.org "Title"',
    "42.",
    "# of trials: 30",
    "-",
    "#",
    ">= 5",
    "> 0.5 is enough",
    ">>> x = 1",
    "* * * * *",
    "x\n=\ny",
    "```only a fence",
    '{"a": "**b** $c$"}',
    "\ufdd00\ufdd1 \ufdd0",
  ])("%s", (text) => expect(shown(text)).toBe(text));

  test("in any sentence", () => {
    const gap = fc.constantFrom(" and ", " 和 ", ", then ", " and\nthen ");
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.constantFrom(...WORDS), gap)), (parts) => {
        const text = `So ${parts.flat().join("")}on`;
        expect(shown(text)).toBe(text);
      }),
      { numRuns: 2_000 },
    );
  });
});

test.each([
  ["*a* **b** ~~c~~ ***d***", "‹em a› ‹strong b› ‹del c› ‹em ‹strong d››"],
  ["**a *b***, (**c**) **d**:", "‹strong a ‹em b››, (‹strong c›) ‹strong d›:"],
  ["**2*3*4** **`a`** **.env** **$5**", "‹strong 2*3*4› ‹strong ‹code a›› ‹strong .env› ‹strong $5›"],
  ["共**3**个，**答案：**42", "共‹strong 3›个，‹strong 答案：›42"],
  ["`C:\\` and `$a$`", "‹code C:\\› and ‹code $a$›"],
  ["## C# ##", "‹h2 C# ##›"],
  ["1. a\n1. b\n7. c", "‹1. a›‹1. b›‹7. c›"],
  ["007) a", "‹007) a›"],
  ["- old\n+ new", "‹– old›\n‹+ new›"],
  ["- [x] a\n\n- [ ] b", "‹– ☑ a›‹– ☐ b›"],
  ["> a\n> 1. b", "‹blockquote a‹1. b››"],
  ["```py title=a.py\n$x$ `y`\n```", "‹block py title=a.py:$x$ `y`›"],
  ['[**a**](https://x.org/a_(b) "c")', '‹‹strong a› → https://x.org/a_(b)› "c"'],
  ["见https://x.org/_a_?b&c，好", "见‹https://x.org/_a_?b&c → https://x.org/_a_?b&c›，好"],
  [
    "**www.x.org**, <a_b@x.org>.",
    "‹strong ‹www.x.org → http://www.x.org››, <‹a_b@x.org → mailto:a_b@x.org›>.",
  ],
  ["|a|\n|-|\n|1|2|", "‹tr ‹th a›‹td ››‹tr ‹td 1›‹td 2››"],
  ["|$|x|$|`a|b`|c\\|d|\n|-|-|-|", "‹tr ‹th ‹math |x|››‹th ‹code a|b››‹th c\\|d››"],
  ["a|b\n-|-\n$5|$10", "‹tr ‹th a›‹th b››‹tr ‹td $5›‹td $10››"],
])("%j is read as %s", (text, expected) => expect(shown(text)).toBe(expected));

test.each([
  [String.raw`\( \hat{y}_i \)`, String.raw`‹math \hat{y}_i›`],
  [String.raw`\[a_1 * b_2 * c\]`, "‹display a_1 * b_2 * c›"],
  ["$x$, $5$, $2x + 1$ and the $n$th", "‹math x›, ‹math 5›, ‹math 2x + 1› and the ‹math n›th"],
  ["$O(n)$ $sin(x)$ $ABC$ $[0, 1)$ $ x^2 $", "‹math O(n)› ‹math sin(x)› ‹math ABC› ‹math [0, 1)› ‹math x^2›"],
  ["设$x=1$，则", "设‹math x=1›，则"],
  ["$5 for $x$ or $10", "$5 for ‹math x› or $10"],
  [String.raw`$\$5 + \$3$`, String.raw`‹math \$5 + \$3›`],
  ["So\n$$\na\n- b\n=\nc\n$$\nends", "So\n‹display a\n- b\n=\nc›\nends"],
  ["> $$\n> a \\\\[2pt]\n> b\n> $$", "‹blockquote ‹display a \\\\[2pt]\nb››"],
  ["1. \\[\n   x\n   \\]\n2. y", "‹1. ‹display x››‹2. y›"],
])("the formulas of %j are found", (text, expected) => expect(shown(text)).toBe(expected));

describe("whatever the text", () => {
  const INLINE = [..."*_~\\$&#;<>[]()!| a1中，.`", "**", "~~", "$$", "\\(", "\\)", "&lt;", "\ufdd0", "$x$"];
  const BLOCK = [
    "\n",
    "\n",
    "\n\n",
    "- ",
    "+ ",
    "3. ",
    "> ",
    "# ",
    "    ",
    "\t",
    "```",
    "|-|-|\n",
    "---",
    "[x] ",
  ];
  const textOf = (pieces: string[]) =>
    fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }).map((chosen) => chosen.join(""));
  const SIGNS: Record<string, string> = { em: "*", strong: "**", del: "~~", code: "`" };

  function written(node: Node): string {
    if (typeof node === "string") return node;
    if (node.type === "formula") return node.source;
    if (node.type === "code") return node.info + node.text;
    const sign = (node.type === "markup" && SIGNS[node.tag]) || "";
    const marker = (node.type === "markup" && node.attributes?.style?.listStyleType) || "";
    return marker + sign + node.children.map(written).join("") + sign;
  }

  test("a line lacks only the pairs of signs that became its styles", () => {
    const oneTick = (text: string) => text.replace(/`+/g, "`");
    fc.assert(
      fc.property(textOf(INLINE), (middle) => {
        const text = `a ${middle} a`;
        expect(oneTick(nodesOf(text).map(written).join(""))).toBe(oneTick(text));
      }),
      { numRuns: 3_000 },
    );
  });

  test("blocks lack only their own marks", () => {
    const said = (text: string) => text.replace(/\[x\]|[\s"–•☑#>|`~*-]/g, "");
    fc.assert(
      fc.property(textOf([...INLINE, ...BLOCK, ...BLOCK]), (text) => {
        expect(said(nodesOf(text).map(written).join(" "))).toBe(said(text));
      }),
      { numRuns: 5_000 },
    );
  });
});

describe("JSON", () => {
  test.each([
    [String.raw`{"\u8336": "\u7eff\u8336\ud83c\udf75"}`, '{"茶": "绿茶🍵"}'],
    [String.raw`["\u7eff", "\u83`, String.raw`["绿", "\u83`],
    [String.raw`"\u7eff"`, '"绿"'],
    [String.raw`{"body": "{\"a\": \"\\u7eff\"}"}`, String.raw`{"body": "{\"a\": \"绿\"}"}`],
  ])("%s reads as %s", (text, expected) => expect(readable(text)).toBe(expected));

  test.each([
    String.raw`["\u202e\u200b\u3164\u0022\ud83d"]`,
    String.raw`["C:\\u7eff"]`,
    String.raw`pattern = "[\u4e00-\u9fff]"`,
  ])("%s keeps its escapes", (text) => expect(readable(text)).toBe(text));

  test("means the same when it is made readable", () => {
    const unit = fc.oneof(fc.string({ unit: "binary", maxLength: 1 }), fc.constantFrom(...'\\"绿', "u7eff"));
    const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    fc.assert(
      fc.property(fc.array(fc.string({ unit })), (texts) => {
        expect(JSON.parse(readable(JSON.stringify(texts).replace(/[^ -~]/g, escaped)))).toEqual(texts);
      }),
    );
  });
});
