import { act, fireEvent, screen, within } from "@testing-library/preact";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { layOut, NODE_HEIGHT } from "../src/components/graph/layout";
import { MOST_NODES, networkOf } from "../src/components/graph/network";
import { Traffic } from "../src/store/traffic";
import { agent, message } from "./fixtures";
import { openTab, range, show } from "./page";

const SHAPES = {
  mesh: () => null,
  star: (names: string[], index: number) => (index === names.length - 1 ? names : names.slice(-1)),
  ring: (names: string[], index: number) => [names[(index + 1) % names.length] as string],
  pipeline: (names: string[], index: number) => names.slice(index + 1, index + 2),
};
type Shape = keyof typeof SHAPES;

const team = (shape: Shape, names: string[]) =>
  names.map((name, index) => agent({ name, peers: SHAPES[shape](names, index) }));
const numbered = (count: number, stem = "a") => range(count).map((number) => `${stem}${number}`);
const inWords = () =>
  within(screen.getByRole("list", { name: "The graph in words" }))
    .getAllByRole("listitem")
    .map((item) => item.textContent);
const nodes = () => [...document.querySelectorAll(".maa-node")].map((node) => node.textContent);

describe("the tab", () => {
  test("it says who may write and who did, leaves out instructions and absent peers, and keeps count", () => {
    const agents = [agent({ peers: ["bob", "ghost"], broadcast: false }), agent({ name: "bob", peers: [] })];
    const python = show({ agents }, [], [message({ id: 1 }), message({ id: 2, role: "user" })]);
    openTab("Graph");
    act(() => python.frame({ messages: [message({ id: 3 })] }));
    expect(inWords()).toEqual([
      "alice may write to bob. May not broadcast.",
      "bob may write to nobody. Sent 2 messages to alice.",
    ]);
    expect(document.querySelector('.maa-edge[data-link="forbidden"] text')?.textContent).toBe("2");
    act(() => python.snapshot([], [message()]));
    expect(inWords()[1]).toContain("Sent 1 message to");
  });

  test("an agent that left keeps its links, and is marked", () => {
    const talk = [message({ id: 1 }), message({ id: 2, sender: "alice", recipients: ["bob"] })];
    const joined = ["alice", "bob", "carol", "dave"];
    const python = show({ agents: team("mesh", joined), joined }, [], talk);
    openTab("Graph");
    act(() => python.set({ agents: team("mesh", ["alice", "carol"]) }));
    expect(nodes()).toEqual(["alice", "bob", "carol"]);
    expect(inWords().slice(0, 2)).toEqual([
      "alice may write to everyone. Sent 1 message to bob.",
      "bob is not in the room. Sent 1 message to alice.",
    ]);
    expect(document.querySelectorAll('.maa-edge[data-link="used"]')).toHaveLength(2);
    expect(document.querySelector(".maa-node[data-absent]")?.textContent).toBe("bob");

    fireEvent.change(screen.getByRole("combobox", { name: "Involving" }), { target: { value: "bob" } });
    expect(nodes()).toEqual(["alice", "bob"]);
  });

  test.each(Object.keys(SHAPES) as Shape[])("a %s of 300 shows its busiest agents", (shape) => {
    show({ agents: team(shape, numbered(300)) }, [], [message({ sender: "a200", recipients: ["a201"] })]);
    openTab("Graph");
    expect(nodes()).toHaveLength(MOST_NODES);
    expect(nodes()).toEqual(expect.arrayContaining(["a200", "a201", ...(shape === "star" ? ["a299"] : [])]));
    expect(document.body.textContent).toContain("The busiest 16 of 300 agents.");
  });

  test("a large full mesh is said in words, and only its used links are drawn", () => {
    show({ agents: team("mesh", numbered(7)) }, [], [message({ sender: "a0", recipients: ["a1", "a2"] })]);
    openTab("Graph");
    expect(document.body.textContent).toContain("Each may write to every other.");
    expect(document.querySelectorAll(".maa-edge")).toHaveLength(2);
  });

  test("a click on an agent leaves only its links, and another brings back all", () => {
    show({ agents: team("ring", numbered(6)) });
    openTab("Graph");
    const toggle = () =>
      fireEvent.click(within(screen.getByRole("tabpanel")).getByRole("button", { name: "a3" }));
    toggle();
    expect(nodes()).toEqual(["a2", "a3", "a4"]);
    toggle();
    expect(nodes()).toHaveLength(6);
  });
});

describe("the layout", () => {
  function place(agents: ReturnType<typeof team>, size = { width: 900, height: 400 }) {
    const network = networkOf(agents, new Traffic());
    return layOut(
      network.agents.map(({ name }) => name),
      network.links,
      size,
    );
  }

  test("a star has its hub in the middle", () => {
    expect(place(team("star", numbered(5))).get("a4")).toMatchObject({ x: 450, y: 200 });
  });

  test("a pipeline runs from left to right, in whatever order its agents joined", () => {
    const boxes = place(team("pipeline", numbered(3)).reverse());
    expect(numbered(3).map((name) => boxes.get(name)?.x)).toEqual([150, 450, 750]);
  });

  test("agents stay inside the canvas and never overlap", () => {
    const size = fc.record({
      width: fc.integer({ min: 440, max: 1600 }),
      height: fc.integer({ min: 340, max: 900 }),
    });
    const names = fc
      .tuple(fc.integer({ min: 1, max: 20 }), fc.constantFrom("a", "研究员", "a_very_long_name_for_an_agent"))
      .map(([count, stem]) => numbered(count, stem));
    fc.assert(
      fc.property(fc.constantFrom(...(Object.keys(SHAPES) as Shape[])), names, size, (shape, names, size) => {
        const boxes = [...place(team(shape, names), size).values()];
        for (const a of boxes) {
          expect(Math.abs(a.x - size.width / 2)).toBeLessThanOrEqual((size.width - a.width) / 2);
          expect(Math.abs(a.y - size.height / 2)).toBeLessThanOrEqual((size.height - NODE_HEIGHT) / 2);
          const touching = boxes.filter(
            (b) => Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < NODE_HEIGHT,
          );
          expect(touching).toEqual([a]);
        }
      }),
    );
  });
});
