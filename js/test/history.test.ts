import fc from "fast-check";
import { expect, test } from "vitest";
import { Lanes, MAX_LANES } from "../src/components/history/lanes";
import { message } from "./fixtures";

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
