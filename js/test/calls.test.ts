import fc from "fast-check";
import { expect, test } from "vitest";
import { CallReader } from "../src/store/calls";

const read = (text: string) => new CallReader().read(text);

test.each([
  ['send_message {"content": "Dear\\nb\\u00f6b \\u7e', { content: "Dear\nböb " }],
  ['send_message {"recipient": "bob", "con', { recipient: "bob", content: "" }],
  ['send_message {"content": "a}", "recipient": null}', { content: "a}" }],
  ['send_message {"content": "C:\\dir"', { content: "C:\\dir" }],
  ['send_message {"message": "no content"', null],
  ['send_message {"content": 42', null],
  ['send_message {"content": "a", "attachments": ["b"]}', null],
  ['resend_message {"content": "a"}', null],
])("%s holds the message %j", (text, message) => {
  expect(read(text).map((call) => call.message)).toEqual([message]);
});

test("a second attempt leaves nothing of the first", () => {
  const reader = new CallReader();
  reader.read('send_message {"content": "first');
  expect(reader.read("look {")).toEqual([{ source: "look {", message: null }]);
});

test("any chunks of any calls give each call's source and each message", () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\{}[]:,u0 \n绿🍵') });
  const call = fc.oneof(
    fc.tuple(
      fc.constant("send_message"),
      fc.record({ content: text, recipient: text.map((name) => `a${name}`) }),
    ),
    fc.tuple(fc.constant("look"), fc.dictionary(text, fc.jsonValue({ maxDepth: 2 }))),
  );
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  fc.assert(
    fc.property(fc.array(call), fc.integer({ min: 1, max: 9 }), (calls, size) => {
      const expected = calls.map(([name, given]) => ({
        source: `${name} ${JSON.stringify(given).replace(/[^ -~]/g, escaped)}`,
        message: name === "send_message" ? given : null,
      }));
      const whole = expected.map(({ source }) => source).join("");
      const reader = new CallReader();
      for (let end = 0; end < whole.length; end += size) reader.read(whole.slice(0, end));
      expect(reader.read(whole)).toEqual(expected);
    }),
  );
});
