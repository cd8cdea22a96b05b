import fc from "fast-check";
import { expect, test } from "vitest";
import { argumentsOf } from "../src/components/panes/ToolArguments";
import { toolCall } from "./fixtures";
import { click, pane, range, show } from "./page";

const indented = (value: object) => JSON.stringify(value, null, 2);
const parts = () => [...(pane().querySelector(".maa-parts")?.children ?? [])].map((part) => part.textContent);

test("code shows with its line breaks, after the short arguments, and Raw gives the JSON", () => {
  const json = indented({ code: 'print("a\\n")\nx = 1', serial: 1, tags: ["a"] }).replace(
    ": 1",
    ": 18446744073709551617",
  );
  show({}, [toolCall({ arguments: json })]);
  expect(parts()).toEqual([
    "serial",
    "18446744073709551617",
    "tags",
    '[\n  "a"\n]',
    "code",
    'print("a\\n")\nx = 1',
  ]);
  click("Raw");
  expect(parts()).toEqual(["Arguments", json]);
});

test.each([
  indented({ title: "C:\\new" }),
  indented({ code: "a\n\u202eb" }),
  indented({ code: "a\r\nb" }),
  indented({ code: "a\nb", more: 1 }).replace(",", ""),
  indented({ ...range(20), code: "a\nb" }),
  '{"code": "a\\nb',
])("%j stays JSON", (json) => {
  show({}, [toolCall({ arguments: json })]);
  expect(parts()).toEqual(["Arguments", json]);
});

test("the parts mean what the JSON does", () => {
  const values = fc.dictionary(fc.string(), fc.jsonValue(), { maxKeys: 4 });
  fc.assert(
    fc.property(values, (others) => {
      const json = indented({ ...others, code: 'a\n  "b": c' });
      const read = argumentsOf(json).map(([name, text, multiline]) => [
        JSON.parse(`"${name}"`),
        multiline ? text : JSON.parse(text),
      ]);
      expect(read).toEqual(Object.entries(JSON.parse(json)));
    }),
  );
});
