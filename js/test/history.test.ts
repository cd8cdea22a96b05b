import fc from "fast-check";
import { expect, test } from "vitest";
import { Lanes, MAX_LANES } from "../src/components/history/lanes";
import { filterMessages } from "../src/store/filter";
import { message } from "./fixtures";

test("a filter needs every word, in any field and any case, and the agent at either end", () => {
  const messages = [
    message({ id: 1, content: "Red Fox" }),
    message({ id: 2, sender: "carol", recipient: null, recipients: ["bob"], topic: "fox", content: "red" }),
    message({ id: 3, sender: "carol", content: "red hen" }),
  ];
  const ids = (words: string, agent: string | null) =>
    filterMessages(messages, { words, agent }).map(({ id }) => id);
  expect(ids(" fox  RED", null)).toEqual([1, 2]);
  expect(ids("", "bob")).toEqual([1, 2]);
  expect(ids("carol", "alice")).toEqual([3]);
});

test("every arrow ends in its party's lane, or in the shared one", () => {
  const name = fc.nat(30).map((number) => `agent ${number}`);
  const messages = fc.array(fc.record({ sender: name, recipients: fc.uniqueArray(name) }).map(message));
  fc.assert(
    fc.property(messages, (history) => {
      const lanes = new Lanes(history);
      const title = (party: string) => (lanes.titles.includes(party) ? party : "others");
      expect(lanes.titles.length).toBeLessThanOrEqual(MAX_LANES);
      for (const sent of history) {
        const { from, to } = lanes.route(sent);
        expect(lanes.titles[from]).toBe(title(sent.sender));
        expect(to.map((lane) => lanes.titles[lane])).toEqual([...new Set(sent.recipients.map(title))]);
      }
    }),
  );
});
