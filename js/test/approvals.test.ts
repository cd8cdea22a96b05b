import { act, fireEvent, screen, within } from "@testing-library/preact";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import type { ShownCard } from "../src/protocol";
import { asJson } from "../src/store/approvals";
import { confirmation, type FakePython } from "./fixtures";
import { click, field, openTab, pane, show, type } from "./page";

const REASON = "Reason to deny (optional)";
const first = confirmation();
const second = confirmation({ id: 2, key: "k2", agent: "bob" });

/** Each answer's cards, as key, edits and reason. */
const answered = (python: FakePython) =>
  (python.received("answer_cards") as { shown: ShownCard[] }[]).map(({ shown }) =>
    shown.map(({ key, draft }) => [key, draft.edits, draft.reason]),
  );
const lastDraft = (python: FakePython) =>
  (python.received("revise_card").at(-1) as { card: ShownCard }).card.draft;
const typeIn = (agent: string, name: string, value: string) =>
  fireEvent.input(within(pane(agent)).getByRole("textbox", { name }), { target: { value } });

test.each([
  ["Allow", true, false],
  ["Always allow", true, true],
  ["Deny", false, false],
  ["Always deny", false, true],
  ["Allow all", true, false],
  ["Deny all", false, false],
])("%s answers in one click, and a double click's second half answers nothing", (name, allow, remember) => {
  const python = show({ confirmations: [first] });
  click(name);
  fireEvent.click(screen.getByRole("button", { name }), { detail: 2 });
  expect(python.received("answer_cards")).toMatchObject([{ shown: [{ key: "k1" }], allow, remember }]);
});

test("Allow all sends each edit, even after a refusal and a change of tab, and leaves a card with a reason", () => {
  const python = show({ confirmations: [first, second] });
  typeIn("alice", "title", "Dusk");
  typeIn("bob", REASON, "No.");
  act(() => python.refuse("answer_cards", "Too long."));
  openTab("Messages");
  click("Allow all");
  expect(answered(python)).toEqual([[["k1", { title: "Dusk" }, ""]]]);
});

test("a draft does not pass to another call with the same id", () => {
  const python = show({ confirmations: [first] });
  type("title", "Dusk");
  type(REASON, "No.");
  act(() => python.set({ confirmations: [{ ...first, key: "after a restart" }] }));
  expect([field("title").value, field(REASON).value]).toEqual(["Dawn", ""]);
});

test("after a restart, a draft goes back to the very same call, once, and to no other", () => {
  const python = show({ confirmations: [first] });
  type("title", "Dusk");
  type(REASON, "No.");
  act(() => python.emit({ type: "connection", state: "lost" }));
  act(() => python.set({ confirmations: [] }));
  act(() => python.emit({ type: "connection", state: "busy" }));
  const ask = (key: string, changes = {}) => {
    act(() => python.set({ confirmations: [{ ...first, key, ...changes }] }));
    return [field("title").value, field(REASON).value];
  };
  expect(ask("k2", { tool: "erase" })).toEqual(["Dawn", ""]);
  expect(ask("k3", { agent: "bob" })).toEqual(["Dawn", ""]);
  expect(ask("k4", { fields: [{ name: "title", text: "Noon", json: false }] })).toEqual(["Noon", ""]);
  expect(ask("k5")).toEqual(["Dusk", "No."]);
  expect(python.received("revise_card").at(-1)).toMatchObject({ card: { key: "k5" } });
  expect(ask("k6")).toEqual(["Dawn", ""]);
});

test("Python's late copy of a draft loses no key, and what another view types since replaces it", () => {
  const theirs = { author: "other", edits: { title: "Noon" }, reason: "" };
  const python = show({ confirmations: [{ ...first, draft: theirs }] });
  const hear = (draft: ShownCard["draft"]) => act(() => python.set({ confirmations: [{ ...first, draft }] }));
  type("title", "Du");
  const early = lastDraft(python);
  type("title", "Dusk");
  for (const late of [theirs, early]) {
    hear(late);
    expect(field("title").value).toBe("Dusk");
  }
  hear(theirs);
  expect(field("title").value).toBe("Noon");
});

test("a draft is sent again after a break in the connection", () => {
  const python = show({ confirmations: [first, second] });
  typeIn("bob", "title", "Dusk");
  act(() => python.snapshot());
  expect(python.received("revise_card")).toMatchObject([{ card: { key: "k2" } }, { card: { key: "k2" } }]);
});

test("short arguments come before long ones, whatever they are called", () => {
  const fields = [
    { name: "code", text: "a\nb", json: false },
    { name: "constructor", text: "true", json: true },
  ];
  show({ confirmations: [confirmation({ fields })] });
  const shown = within(pane()).getAllByRole<HTMLTextAreaElement>("textbox");
  expect(shown.map(({ value }) => value)).toEqual(["true", "a\nb", ""]);
});

test("the JSON of a card means what its fields do", () => {
  const members = fc.dictionary(fc.string(), fc.jsonValue(), { noNullPrototype: true });
  const property = fc.property(members, (values) => {
    const fields = Object.entries(values).map(([name, value]) =>
      typeof value === "string"
        ? { name, text: value, json: false }
        : { name, text: JSON.stringify(value, null, 2), json: true },
    );
    expect(JSON.stringify(JSON.parse(asJson(fields, {})))).toBe(JSON.stringify(values));
  });
  fc.assert(property, { seed: 13 });
});

test("the time left runs down, and stands still when Python's clock does", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const python = show({ confirmations: [{ ...first, seconds_left: 61 }] });
  for (const shown of ["1:01 left", "1:00 left", "0:59 left"]) {
    expect(screen.getByRole("timer").textContent).toBe(shown);
    act(() => void vi.advanceTimersByTime(1000));
  }
  act(() => python.set({ confirmations: [{ ...first, seconds_left: 300, counting: false }] }));
  expect(screen.getByRole("timer").textContent).toBe("clock stopped");
});

test("Apply to all agents is not offered where it would replace a deny", () => {
  const allowed = { agent: "alice", tool: "publish", value: "allow" } as const;
  const python = show({ permissions: { policy: "ask", confirmable: [], rules: [allowed] } });
  click("Permissions");
  expect(screen.queryByRole("button", { name: "Apply to all agents" })).not.toBeNull();
  const rules = [allowed, { agent: "*", tool: "publish", value: "deny" } as const];
  act(() => python.set({ permissions: { policy: "ask", confirmable: [], rules } }));
  expect(screen.queryByRole("button", { name: "Apply to all agents" })).toBeNull();
});
