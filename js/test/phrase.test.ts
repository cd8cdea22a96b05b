import fc from "fast-check";
import { expect, test } from "vitest";
import { excerptOf } from "../src/components/search/Excerpt";
import { rangesOf } from "../src/components/search/ranges";
import { formWith, patternOf, unquoted } from "../src/store/phrase";

const finds = (phrase: string, text: string) => formWith(patternOf(phrase), text) !== undefined;
const awkward = (minLength = 0) =>
  fc.string({ unit: fc.constantFrom(..."aBé1 \n\\\"'“*`.+?^$()[]{}|-/绿茶😀"), minLength });
const phrases = awkward(1).filter((phrase) => phrase.trim() !== "");

test.each([
  ["RED fox", "a Red Fox"],
  ["ÉCOLE", "l'école"],
  ["绿茶", "我喜欢绿茶。"],
  ["绿茶", '{"tea": "\\u7eff\\u8336"}'],
  ["\\u7eff", '{"tea": "\\u7eff\\u8336"}'],
  ["red fox", "red\n  fox"],
  ['don\'t say "no"', "don’t say “no”"],
  ["Answer: 42", "**Answer**: `42`"],
  ["the very best", "the *very* best"],
  ["这是重点", "这是**重点**"],
  ["2**10", "2**10"],
])("%s is found in %s", (phrase, text) => {
  expect(finds(phrase, text)).toBe(true);
});

test.each([
  ["red fox", "fox red"],
  ["red fox", "red old fox"],
  ["red fox", "redfox"],
  ["a.b", "axb a.*b"],
  ["a|b", "a b"],
  ["\\d+", "123"],
  ["234", "2*3*4"],
  ["210", "2**10"],
  ["2 * 3", "2 ** 3"],
])("%s is not found in %s", (phrase, text) => {
  expect(finds(phrase, text)).toBe(false);
});

test("any phrase is found wherever it stands, in either case, and also inside a JSON string", () => {
  fc.assert(
    fc.property(awkward(), phrases, awkward(), (before, phrase, after) => {
      const text = before + phrase + after;
      expect(finds(phrase.toUpperCase(), text)).toBe(true);
      expect(finds(phrase, JSON.stringify({ text }))).toBe(true);
    }),
  );
});

test("in text with no spaces, quotes or Markdown, only the very characters are found", () => {
  const plain = (maxLength: number) =>
    fc.string({ unit: fc.constantFrom(..."aA.+?^$([{|茶"), minLength: 1, maxLength });
  fc.assert(
    fc.property(plain(2), plain(40), (phrase, text) => {
      expect(finds(phrase, text)).toBe(text.toLowerCase().includes(phrase.toLowerCase()));
    }),
  );
});

test.each(["*", "\\", '\\"', "\\n ", ". ", "`"])("a run of %s does not make the search hang", (unit) => {
  expect(finds(`${unit.repeat(60)}x`, JSON.stringify(unit.repeat(2000)))).toBe(false);
});

test.each(["茶", "a ", '"'])("the longest phrase that the field takes can be found: %s", (unit) => {
  const phrase = unit.repeat(1000 / unit.length).trim();
  expect(excerptOf(`${"x".repeat(999)} ${phrase}`, patternOf(phrase), 40)).toContain(phrase);
});

test("only quotes around the whole phrase can be left out", () => {
  const phrases = ['"red fox"', "“绿茶”", "「绿茶」", 'say "no"', '""', '" "', '"'];
  expect(phrases.map(unquoted)).toEqual(["red fox", "绿茶", "绿茶", ...Array(4).fill(undefined)]);
});

test("an excerpt has the phrase near its start, marks its cuts and splits no character", () => {
  const filler = fc.nat(600).map((length) => "😀x".repeat(length));
  fc.assert(
    fc.property(filler, fc.nat(3), filler, (before, shift, after) => {
      const text = `${before}${"y".repeat(shift)}needle${after}`;
      const excerpt = excerptOf(text, patternOf("needle"), 40);
      expect(excerpt.slice(0, 70)).toContain("needle");
      expect(excerpt).not.toMatch(/\p{Cs}/u);
      expect(excerpt.includes("…")).toBe(excerpt !== text);
    }),
  );
});

test("a range spans elements and lines, and leaves out the app's own words", () => {
  const row = document.createElement("div");
  row.innerHTML = "<button>red fox</button><p>a <b>r</b>ed <i></i>fox, red</p><p>fox</p>";
  expect(rangesOf(row, patternOf("red fox")).map(String)).toEqual(["red fox", "redfox"]);
});
