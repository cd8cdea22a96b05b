import { act, fireEvent, screen, within } from "@testing-library/preact";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { agent, inspection, mail, message, reply, toolCall } from "./fixtures";
import { click, field, openTab, pane, range, show, type } from "./page";

function useFakeTimers(): void {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
}

const pass = (milliseconds: number) => act(() => void vi.advanceTimersByTime(milliseconds));

describe("panes", () => {
  test("mail shows its direction, its state and its edited text", () => {
    const messages = [
      message({ id: 1, role: "user", content: "go" }),
      message({ id: 2, sender: "alice", recipient: null, content: "all" }),
      message({ id: 3 }),
    ];
    const items = [
      mail({ id: 1, message: 1 }),
      mail({ id: 2, message: 2, status: "sent" }),
      mail({ id: 3, message: 3, status: "queued", edited: "changed" }),
    ];
    show({}, items, messages);
    const shown = [...pane().querySelectorAll(".maa-mail")].map((element) => element.textContent);
    expect(shown).toEqual(["Instructiongo", "▶ Everyoneall", "◀ bobeditedqueuedchanged"]);
  });

  test("a tool card gains what the tool prints, and says that an interrupted tool still runs", () => {
    const python = show({}, [toolCall({ status: "interrupted", still_running: true, output: "one " })]);
    act(() => python.frame({ deltas: [[1, "output", "two"]] }));
    expect(pane().querySelector(".maa-tool")?.textContent).toBe(
      "publishstill runninginterruptedPrintedone two",
    );
  });

  test.each([
    ["length", "Cut off at the length limit"],
    ["content_filter", "Stopped by a content filter"],
    ["interrupted", "Interrupted"],
  ] as const)("a reply that ended as %s keeps its text and is marked", (status, mark) => {
    show({}, [reply({ status, text: "partial" })]);
    expect(pane().querySelector(".maa-reply")?.textContent).toBe(`partial${mark}`);
  });

  test("a retry counts down, then counts up, and leaves no timer once the reply ends", () => {
    useFakeTimers();
    const python = show({}, [reply({ error: "429", retry_in: 2 })]);
    expect(pane().textContent).toContain("Trying again in 2 s · 429");
    pass(1_100);
    expect(pane().textContent).toContain("Trying again in 1 s");
    pass(1_100);
    pass(1_100);
    expect(pane().textContent).toContain("Trying again · 429 · 3 s");
    act(() => python.frame({ items: [reply({ status: "failed", error: "429" })] }));
    expect(vi.getTimerCount()).toBe(0);
  });

  test("an overflow is explained once, and offers Compact beside Retry", () => {
    const agents = [agent({ status: "error", error: "Too long.", overflow: true })];
    const python = show({ agents }, [reply({ status: "failed", error: "Too long." })]);
    expect(within(pane()).getAllByText(/Too long/)).toHaveLength(1);
    click("Compact");
    expect(python.received("compact")).toEqual([{ agent: "alice" }]);
  });
});

describe("large rooms", () => {
  const size = () => document.querySelectorAll(".maa-root *").length;

  test("10,000 messages draw few elements in every tab, and a click finds an old one", () => {
    const messages = range(10_000).map((id) => message({ id, content: `number ${id}.` }));
    show(
      {},
      messages.map(({ id }) => mail({ id, message: id })),
      messages,
    );
    for (const tab of ["Panes", "Sequence", "Messages"]) {
      openTab(tab);
      expect(size()).toBeLessThan(1_000);
      expect(document.body.textContent).toContain("number 9999.");
    }
    fireEvent.input(screen.getByRole("searchbox"), { target: { value: "number 5000." } });
    click(/number 5000/);
    expect(pane().querySelector("[data-spotlight]")?.textContent).toContain("number 5000.");
    expect(size()).toBeLessThan(1_000);
  });

  test("the permissions of 300 agents come a few at a time, and a search finds any", () => {
    const confirmable = range(300).map((number) => ({ agent: `a${number}`, tool: "publish" }));
    const python = show({ permissions: { policy: "ask", rules: [], confirmable } });
    click("Permissions");
    expect(screen.getAllByRole("combobox", { name: /^publish for/ })).toHaveLength(10);
    fireEvent.input(screen.getByRole("searchbox"), { target: { value: "A299" } });
    const rule = screen.getByRole<HTMLSelectElement>("combobox", { name: "publish for a299" });
    rule.value = "deny";
    rule.dispatchEvent(new Event("change"));
    expect(python.received("set_permission")).toEqual([{ agent: "a299", tool: "publish", value: "deny" }]);
  });

  test("300 agents come a page at a time", () => {
    show({ agents: range(300).map((number) => agent({ name: `a${number}` })) });
    click("Next page");
    expect(screen.getAllByRole("region").map((region) => region.getAttribute("aria-label"))).toEqual(
      range(12).map((number) => `a${12 + number}`),
    );
    expect(size()).toBeLessThan(1_000);
  });
});

describe("the composer", () => {
  test.each([{ isComposing: true }, { keyCode: 229 }, { shiftKey: true }])(
    "Enter with %j sends nothing",
    (keys) => {
      const python = show();
      type("Message", "你好");
      fireEvent.keyDown(field("Message"), { key: "Enter", ...keys });
      expect(python.received("instruct")).toEqual([]);
    },
  );

  test("it addresses the enlarged agent even if that leaves, and gets its text back when refused", () => {
    const python = show();
    click("Enlarge bob");
    type("Message", "go");
    act(() => python.set({ agents: [agent()] }));
    fireEvent.keyDown(field("Message"), { key: "Enter" });
    expect(python.received("instruct")).toEqual([{ content: "go", agent: "bob" }]);
    expect(field("Message").value).toBe("");
    act(() => python.refuse("instruct", "bob left."));
    expect(screen.getByRole("alert").textContent).toBe("Not sent. bob left.");
    expect(field("Message").value).toBe("go");
  });
});

describe("notices", () => {
  test.each([
    ["superseded", "ran again"],
    ["stop_button", "stop button"],
    ["breakpoint", "breakpoint: tool publish"],
  ] as const)("a pause by %s says why, and what runs next", (reason, words) => {
    show({
      paused: true,
      pause: { reason, detail: "tool publish", agent: null },
      next_steps: [{ agent: "bob", kind: "tools", mail: 0, tools: ["publish"] }],
    });
    expect(screen.getByRole("status").textContent).toMatch(new RegExp(`${words}.*Next: bob runs publish`));
  });

  test("held mail offers Resume although the room is not paused", () => {
    const python = show({ agents: [agent({ held: true, queue: 1 })] });
    click("Resume");
    expect(python.received("resume")).toHaveLength(1);
  });
});

describe("the inspector", () => {
  function inspect(changes: Parameters<typeof inspection>[0] = {}) {
    const python = show();
    const answer = (now: typeof changes) => act(() => python.emit({ ...inspection(now), view: python.view }));
    click("Inspect alice");
    answer(changes);
    return { python, answer };
  }

  test("a prompt being typed survives a refresh, and is done once Python holds it", () => {
    const { python, answer } = inspect();
    type("System prompt", "Be harsh.");
    answer({ system_prompt: "Changed in a cell." });
    click("Save");
    expect(python.received("set_prompt")).toEqual([{ agent: "alice", text: "Be harsh." }]);
    answer({ system_prompt: "Be harsh." });
    expect(screen.queryByRole("button", { name: "Save" })).toBeNull();
  });

  test("an edit to mail that is read meanwhile stays on screen", () => {
    const { answer } = inspect({
      queue: [{ id: 4, sender: "bob", role: "assistant", content: "old", time: 0 }],
    });
    type("Mail text", "my long edit");
    answer({ queue: [] });
    expect(screen.getByRole("complementary").textContent).toMatch(/left the queue.*my long edit/);
  });

  test("many revisions ask for few inspections, and then no timer is left", () => {
    useFakeTimers();
    const { python } = inspect();
    for (const revision of range(20)) {
      act(() => python.set({ agents: [agent({ revision })] }));
      pass(50);
    }
    pass(1_000);
    expect(python.received("inspect")).toHaveLength(5);
    expect(vi.getTimerCount()).toBe(0);
  });
});
