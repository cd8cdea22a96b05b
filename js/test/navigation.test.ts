import { act, screen } from "@testing-library/preact";
import { expect, test } from "vitest";
import { click, openTab, show, type } from "./page";

const panes = () => screen.queryAllByRole("region").map((region) => region.getAttribute("aria-label"));
const recipient = () => screen.getByRole<HTMLSelectElement>("combobox", { name: "Recipient" }).value;

test("a view follows what Python asks for, once, and not what another view selects", () => {
  const python = show();
  act(() => python.set({ selected: "bob" }));
  expect(panes()).toEqual(["alice", "bob"]);
  act(() => python.set({ selected: "alice", requested_pane: { agent: "alice" } }));
  expect([panes(), recipient()]).toEqual([["alice"], "alice"]);
  openTab("Messages");
  act(() => python.set({ requested_pane: { agent: "alice" } }));
  expect(panes()).toEqual([]);
});

test("an instruction that was begun for everyone stays for everyone", () => {
  const python = show();
  type("Message", "Listen, all");
  click("Enlarge bob");
  act(() => python.set({ requested_pane: { agent: "alice" } }));
  expect([panes(), recipient()]).toEqual([["alice"], ""]);
});
