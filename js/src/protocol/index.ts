/** What Python and the front end say to each other. `maa_notebook/ui/` holds the other half. */

import type { Command, FetchedImage, Forked, Inspection, Refusal } from "./actions";
import type { State } from "./state";
import type { BusMessage, Delta, FetchedPart, Item, Silences } from "./transcript";

export type * from "./actions";
export type * from "./state";
export type * from "./transcript";

/** All that the front end needs from its host. */
export interface Transport {
  /** No Python is behind it, so the app leaves out every control that would change the run. */
  readonly readOnly?: boolean;
  /** Traffic can be lost on the way, so the view pings. */
  readonly remote?: boolean;
  /** If the command cannot go out, the listener hears at once that the connection is lost or gone. */
  send(command: Command): void;
  /** Called while pings go unanswered, for a transport that can try a new connection. */
  revive?(): void;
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
export interface Snapshot extends Silences {
  type: "snapshot";
  view: string;
  number: number;
  messages: BusMessage[];
  items: Item[];
}

/** "busy": a cell holds Python up. "lost": the transport is trying again. "gone": that is no use. */
export type ConnectionState = "open" | "busy" | "lost" | "gone";

/** The answer to the ping with this `number`. */
export interface Pong {
  type: "pong";
  view: string;
  number: number;
  /** The number of the last frame sent, or null if Python does not know this view. */
  frame: number | null;
  /** The ping's unconfirmed instructions: those on the bus, and those that never will be. */
  taken: number[];
  missing: number[];
}

export interface DownloadedFile {
  type: "file";
  view: string;
  name: string;
  text: string;
}

/** Every view hears every update, and ignores those that name another view. */
export type Update =
  | { type: "state"; state: Partial<State> }
  | { type: "connection"; state: ConnectionState }
  | Pong
  | DownloadedFile
  | Frame
  | Snapshot
  | Inspection
  | FetchedImage
  | FetchedPart
  | Refusal
  | Forked
  | { type: "branch"; branch: number; update: Update };
