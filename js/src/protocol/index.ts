/** What Python and the front end say to each other. `maa_notebook/ui/` holds the other half. */

import type { Command, FetchedImage, Forked, Inspection, Refusal } from "./actions";
import type { State } from "./state";
import type { BusMessage, Delta, FetchedPart, Item } from "./transcript";

export type * from "./actions";
export type * from "./state";
export type * from "./transcript";

/** All that the front end needs from its host. */
export interface Transport {
  /** No Python is behind it, so the app leaves out every control that would change the run. */
  readonly readOnly?: boolean;
  send(command: Command): void;
  /** Calls `listener` at once with the whole state, then with each update. Returns a function that stops. */
  listen(listener: (update: Update) => void): () => void;
}

/** Apply `messages`, then `items` (each adds or replaces by id), then `deltas`. */
export interface Frame {
  type: "frame";
  /** One more than the last frame's. On a gap, say hello again. */
  number: number;
  messages: BusMessage[];
  items: Item[];
  deltas: Delta[];
}

/** Everything up to and including frame `number`. It replaces what the view had. */
export interface Snapshot {
  type: "snapshot";
  view: string;
  number: number;
  messages: BusMessage[];
  items: Item[];
}

/** Every view hears every update, and ignores those that name another view. */
export type Update =
  | { type: "state"; state: Partial<State> }
  | Frame
  | Snapshot
  | Inspection
  | FetchedImage
  | FetchedPart
  | Refusal
  | Forked
  | { type: "branch"; branch: number; update: Update };
