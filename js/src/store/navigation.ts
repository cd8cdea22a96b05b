/** Where one view is looking. Of this, only the selected agent is shared with Python. */

import { batch, computed, type ReadonlySignal, signal } from "@preact/signals";
import type { AgentSummary, BusMessage } from "../protocol";
import { type MessageFilter, NO_FILTER } from "./filter";
import type { Room } from "./room";

export const TABS = ["panes", "messages", "sequence", "graph"] as const;
export const PANES_PER_PAGE = 12;

export class Navigation {
  readonly tab = signal<(typeof TABS)[number]>("panes");
  readonly inspecting = signal(false);
  readonly filter = signal<MessageFilter>(NO_FILTER);
  /** The item that a click in the history led to. */
  readonly spotlight = signal<number | null>(null);
  /** The image that a click enlarged. */
  readonly picture = signal<{ name: string; url: string } | null>(null);
  readonly enlarged: ReadonlySignal<AgentSummary | undefined>;
  /** The index of the grid's first agent. */
  readonly pageStart: ReadonlySignal<number>;
  readonly #page = signal(0);
  readonly #room: Room;

  constructor(room: Room) {
    const { agents, selected } = room.state;
    this.#room = room;
    this.enlarged = computed(() => agents.value.find(({ name }) => name === selected.value));
    this.pageStart = computed(() => {
      const lastPage = Math.max(0, Math.ceil(agents.value.length / PANES_PER_PAGE) - 1);
      return Math.min(this.#page.value, lastPage) * PANES_PER_PAGE;
    });
  }

  turnPage(by: 1 | -1): void {
    this.#page.value = this.pageStart.value / PANES_PER_PAGE + by;
  }

  /** Enlarges an agent's pane, or shows the grid. It does not wait for Python, which may be busy. */
  select(agent: string | null, spotlight: number | null = null): void {
    batch(() => {
      this.tab.value = "panes";
      this.spotlight.value = spotlight;
      this.#room.state.selected.value = agent;
      if (agent === null) this.inspecting.value = false;
    });
    this.#room.send({ type: "select", agent });
  }

  /** Opens the inspector beside an agent's pane, or closes it. */
  inspect(agent: string | null): void {
    if (agent !== null) this.select(agent);
    this.inspecting.value = agent !== null;
  }

  /** Shows a message in its recipient's pane or, if it has no single recipient, in its sender's. */
  reveal({ id, recipient, sender, recipients }: BusMessage): void {
    const present = new Set(this.#room.state.agents.value.map(({ name }) => name));
    for (const agent of [recipient, sender, ...recipients]) {
      if (agent === null || !present.has(agent)) continue;
      const rows = this.#room.transcripts.pane(agent).value;
      const row = rows.find(({ item }) => item.value.kind === "mail" && item.value.message === id);
      if (row) {
        this.select(agent, row.id);
        return;
      }
    }
  }
}
