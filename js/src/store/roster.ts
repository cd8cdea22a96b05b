/** Every agent that a run has ever had, and what tells each from the others: a colour, and parts of its name. */

import { computed, type ReadonlySignal } from "@preact/signals";
import { type NamePart, partsOf } from "./nameParts";
import { oncePer } from "./oncePer";
import type { Room } from "./room";

/** Each step of the golden angle lands in the widest gap so far. Starting at indigo keeps red for the seventh. */
export const hueOf = (place: number) => (270 + place * 137.5) % 360;

export class Roster {
  /** In the order in which they first joined, which nobody's coming or going changes. */
  readonly names: ReadonlySignal<readonly string[]>;
  readonly #places = computed(() => new Map(this.names.value.map((name, place) => [name, place])));
  readonly #parts = computed(() => ({ among: this.names.value, known: new Map<string, NamePart[]>() }));

  constructor(names: ReadonlySignal<readonly string[]>) {
    this.names = names;
  }

  /** Undefined for a sender that was never an agent. */
  hue(name: string): number | undefined {
    const place = this.#places.value.get(name);
    return place === undefined ? undefined : hueOf(place);
  }

  parts(name: string): NamePart[] {
    const { among, known } = this.#parts.value;
    if (!known.has(name)) known.set(name, partsOf(name, among));
    return known.get(name) as NamePart[];
  }
}

/** `agents` and `joined` are traits of their own, so either may be the first to tell of a newcomer. */
export const rosterOf = oncePer(
  ({ state, agentNames }: Room) =>
    new Roster(computed(() => [...new Set([...state.joined.value, ...agentNames.value])])),
);
