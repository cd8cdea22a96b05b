import fc from "fast-check";
import { render } from "preact";
import { describe, expect, test } from "vitest";
import { lex } from "../src/markdown/lexer";
import { Markdown } from "../src/markdown/Markdown";
import { MarkdownStream } from "../src/markdown/stream";
import { type CodeNode, highlight } from "../src/parts/code";

function draw(text: string, growing = false, element = document.createElement("div")) {
  render(<Markdown text={text} growing={growing} />, element);
  return element;
}

/** The blocks, whichever sections they fell into. */
const blocks = (element: HTMLElement) =>
  [...element.querySelectorAll(".maa-markdown > div")].map((section) => section.innerHTML).join("");

const texts = (element: HTMLElement, selector: string) =>
  [...element.querySelectorAll(selector)].map((found) => found.textContent);

describe("model text stays text", () => {
  test.each([
    "<script>alert(1)</script>",
    "a <img src=x onerror=alert(1)> b",
    "<!-- hidden -->",
    "[note]: hidden",
  ])("%s is shown as written", (text) => {
    expect(texts(draw(text), "p")).toEqual([text]);
    expect(draw(text).querySelector("p *")).toBeNull();
  });

  test.each([
    "[x](javascript:alert(1))",
    "[x](&#106;avascript:a)",
    "[x](data:text/html,a)",
    "[x](/api)",
    "<vbscript:x>",
  ])("%s is no link", (text) => {
    expect(draw(text).querySelector("a")).toBeNull();
    expect(draw(text).textContent).toContain("x");
  });

  test("an image is a link, and is not fetched", () => {
    const element = draw("![a cat](https://example.org/cat.png)");
    expect(element.querySelector("img")).toBeNull();
    expect(element.querySelector("a")).toMatchObject({ textContent: "[a cat]", rel: "noopener noreferrer" });
  });

  test("entities stay as they were written", () => {
    expect(draw("&lt;b&gt; &amp;lt; &#38;lt; &#65; `&lt;`").textContent).toBe(
      "&lt;b&gt; &amp;lt; &#38;lt; &#65; &lt;",
    );
  });

  test("endless nesting still shows its text", () => {
    expect(draw(`${"> ".repeat(5_000)}deep`).textContent).toContain("deep");
  });

  test("no text throws, or becomes anything but plain markup and safe links", () => {
    const piece = fc.oneof(
      fc.string({ unit: "binary", maxLength: 4 }),
      fc.constantFrom(..."[]()<>!*_`~#|-\\&;:\"' \t\n\r\0\ud83d", "\n\n", "```", "](", "]: ", "|\n|-|\n|"),
      fc.constantFrom(
        "<script>",
        "</script>",
        "<img src=x onerror=a()>",
        "<a href=",
        "<svg/onload=a>",
        "<!--",
      ),
      fc.constantFrom("[x](", "![x](", "&#106;", "&colon;", "&#x110000;", "www.", "a@example.org"),
      fc.constantFrom("javascript:a", "JaVa\tScript:a", "data:text/html,a", "//example.org", "/api"),
      fc.constantFrom("https://example.org", "mailto:a"),
    );
    const markup =
      /^(a|blockquote|button|code|del|div|em|h[1-6]|hr|li|[ou]l|p|pre|span|strong|table|tbody|thead|t[dhr])$/;
    const attribute =
      /^(class|href|rel|target|title|start|value|style|type|aria-label|data-display|tabindex)$/;
    let links = 0;
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 40, size: "max" }), fc.boolean(), (pieces, growing) => {
        for (const element of draw(pieces.join(""), growing).querySelectorAll("*")) {
          expect(element.localName).toMatch(markup);
          for (const name of element.getAttributeNames()) expect(name).toMatch(attribute);
          if (element.localName !== "a") continue;
          expect(element.getAttribute("href")).toMatch(/^(https?|mailto):/i);
          links++;
        }
      }),
      { seed: 9, numRuns: 2_000 },
    );
    expect(links).toBeGreaterThan(100);
  });
});

test.each([
  ["这是**粗体**。", ["粗体"]],
  ["**注意：**后面", ["注意："]],
  ["前**“引号”**后", ["“引号”"]],
  ["见**(1)**项", ["(1)"]],
  ["**甲。**和**乙。**丙", ["甲。", "乙。"]],
  ["他说：**好**，*斜体里的**“粗体”**也行*", ["好", "“粗体”"]],
  ["a**(b)**c", []],
])("in %s the bold parts are %j", (text, bold) => {
  expect(texts(draw(text), "strong")).toEqual(bold);
});

test("tables, code and lists are drawn as such", () => {
  const element = draw("| a | b |\n|---|--:|\n| 1 | 2 |\n\n```py\nx < 1\n```\n\n3. [x] three");
  expect(texts(element, "th, td")).toEqual(["a", "b", "1", "2"]);
  expect(texts(element, "pre")).toEqual(["x < 1"]);
  expect(texts(element, "ol[start='3'] li")).toEqual(["☑ three"]);
});

test("what lies past the most that is formatted shows as it was written", () => {
  const element = draw(`${"word ".repeat(50_000)}**the end**`);
  expect(texts(element, "pre")).toEqual(["**the end**"]);
});

test("colours change no character of the code, however long it is", () => {
  const piece = fc.constantFrom("def f():", "\n", "\n\n", '"""', "# <b>&amp;", " ", "x".repeat(1_500));
  const textOf = (node: CodeNode): string =>
    node.type === "element" ? node.children.map(textOf).join("") : "value" in node ? node.value : "";
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 60, size: "max" }), (pieces) => {
      expect(highlight(pieces.join(""), "py")?.map(textOf).join("")).toBe(pieces.join(""));
    }),
    { numRuns: 50 },
  );
});

describe("streaming", () => {
  const line = fc.constantFrom(
    ...[
      "",
      "",
      "# title",
      "---",
      "===",
      "- item",
      "  - nested",
      "1. one",
      "22. two",
      "> quote",
      "```",
      "~~~",
    ],
    ...[
      "    indented",
      "\ttabbed",
      "| a | b |",
      "|---|---|",
      "**bold** and `code`",
      "<div>",
      "crlf\r",
      "[a]: b",
      "$$",
      "\\[ x_1",
      "\\]",
      "$a|b$",
    ],
    "long words ".repeat(30),
  );

  test("any chunks end in the same blocks as the whole text", () => {
    const chunkSizes = fc.array(fc.integer({ min: 1, max: 120 }), { minLength: 1 });
    fc.assert(
      fc.property(fc.array(line, { minLength: 40, maxLength: 150 }), chunkSizes, (lines, sizes) => {
        const text = lines.join("\n");
        const element = document.createElement("div");
        for (let end = 0, chunk = 0; end < text.length; end += sizes[chunk++ % sizes.length] ?? 1) {
          draw(text.slice(0, end), true, element);
        }
        expect(blocks(draw(text, false, element))).toBe(blocks(draw(text)));
      }),
    );
  });

  test("a text that starts over leaves nothing of the first attempt", () => {
    const element = draw("first\n\n".repeat(500), true);
    expect(draw("second", true, element).textContent).toBe("second");
  });

  test("the end of a huge block shows before it is read", () => {
    const code = `\`\`\`\n${"line\n".repeat(4_000)}`;
    expect(draw(`${code}the end`, true, draw(code, true)).textContent).toMatch(/the end$/);
  });

  test.each([
    ["paragraphs", "", "Some **words** here.\n\n"],
    ["one code block", "```\n", "x = 1\n\n"],
    ["one list", "", "- item\n"],
    ["one table", "|a|b|\n|-|-|\n", "|1|2|\n"],
    ["one line", "", "word "],
  ])("twice the text, as %s, is at most about twice the lexing", (_, opening, unit) => {
    function charactersLexed(length: number): number {
      let total = 0;
      const stream = new MarkdownStream((source) => {
        total += source.length;
        return lex(source);
      });
      const text = opening + unit.repeat(length / unit.length);
      for (let end = 0; end < text.length; end += 200) stream.read(text.slice(0, end), true);
      return total;
    }
    expect(charactersLexed(80_000) / charactersLexed(40_000)).toBeLessThan(2.5);
  });
});
