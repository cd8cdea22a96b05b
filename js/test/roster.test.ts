import { signal } from "@preact/signals";
import fc from "fast-check";
import { expect, test } from "vitest";
import { partsOf } from "../src/store/nameParts";
import { hueOf, Roster } from "../src/store/roster";
import { range } from "./page";

/** A name at its narrowest. */
const shrunk = (names: string[]) =>
  names.map((name) =>
    partsOf(name, names)
      .map(([text, essential]) => (essential ? text : "…"))
      .join(""),
  );

test.each([
  [range(3).map((n) => `literature_reviewer_${n + 9}`), ["…9", "…10", "…11"]],
  [
    ["reviewer_of_biology_senior", "reviewer_of_physics_senior"],
    ["…bio…", "…phy…"],
  ],
  [
    ["the_team_red_reviewer_1", "the_team_red_reviewer_2", "the_team_blue_reviewer_1"],
    ["…red…1", "…red…2", "…blu…"],
  ],
  [
    ["文献综述研究员甲组", "文献综述研究员乙组"],
    ["…研究员甲组", "…研究员乙组"],
  ],
])("similar names keep what tells them apart: %s", (names, narrowest) => {
  expect(shrunk(names)).toEqual(narrowest);
});

test("names that begin differently stay in one piece", () => {
  expect(partsOf("researcher", ["researcher", "reviewer", "bob"])).toEqual([["researcher", false]]);
});

test("a name's parts spell it, and the first character in which it differs from another is essential", () => {
  const word = fc.constantFrom("literature", "_", "Reviewer", "1", "07", "研究", "😀", " ", "a");
  const name = fc.array(word, { minLength: 1 }).map((words) => words.join(""));
  fc.assert(
    fc.property(fc.uniqueArray(name, { minLength: 2 }), (names) => {
      const [own, other] = names.map((name) => [...name]) as [string[], string[]];
      const parts = partsOf(own.join(""), names);
      const essential = parts.flatMap(([text, essential]) => [...text].map(() => essential));
      const fork = own.findIndex((character, index) => character !== other[index]);
      expect(parts.map(([text]) => text).join("")).toBe(own.join(""));
      if (fork >= 3) expect(essential[fork]).toBe(true);
    }),
  );
});

test.each([
  [3, 80],
  [5, 50],
  [8, 30],
])("the hues of %i agents are at least %i degrees apart", (count, least) => {
  const hues = range(count).map(hueOf);
  for (const hue of hues) {
    expect(hues.filter((other) => 180 - Math.abs(Math.abs(hue - other) - 180) < least)).toEqual([hue]);
  }
});

test("a newcomer changes nobody's colour, and a sender that is no agent has none", () => {
  const names = signal(["alice", "bob"]);
  const roster = new Roster(names);
  const before = names.value.map((name) => roster.hue(name));
  names.value = ["alice", "bob", "aaron"];
  expect(["alice", "bob", "webhook"].map((name) => roster.hue(name))).toEqual([...before, undefined]);
});
