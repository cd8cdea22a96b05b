/** What a view can ask for, and the answers that go to that view alone. */

import type { CardDraft, Permission, Policy } from "./state";
import type { BusMessage, GetPart, ReplyItem } from "./transcript";

export type Action =
  /** Asks for a snapshot, and counts this view as someone who can answer confirmations. */
  | { type: "hello" }
  | { type: "bye" }
  /** Asks for a pong. `unconfirmed` has the ids of the instructions whose fate this view does not know. */
  | { type: "ping"; number: number; unconfirmed: number[] }
  | { type: "download"; format: "log" | "html" }
  | { type: "select"; agent: string | null }
  /** Each attachment is an image file in base64. With one, the content may be empty. */
  | { type: "instruct"; content: string; agent: string | null; attachments?: string[]; id?: number }
  | { type: "get_image"; id: string }
  | GetPart
  | { type: "pause" }
  /** Also Continue at a limit, and the release of held mail. */
  | { type: "resume" }
  | { type: "step"; agent: string | null }
  /** Null interrupts all. */
  | { type: "interrupt"; agent: string | null }
  | { type: "retry"; agent: string }
  | { type: "compact"; agent: string }
  | { type: "revise_card"; card: ShownCard }
  | { type: "answer_cards"; shown: ShownCard[]; allow: boolean; remember: boolean }
  /** A null value removes the rule. An allow for agent "*" replaces single agents' allows, never a deny. */
  | { type: "set_permission"; agent: string; tool: string; value: Permission | null }
  | { type: "set_policy"; policy: Policy }
  | { type: "set_prompt"; agent: string; text: string }
  /** Null content drops the message. */
  | { type: "edit_mail"; agent: string; message: number; content: string | null }
  | { type: "add_breakpoint"; agent: string | null; tool: string | null; topic: string | null }
  | { type: "remove_breakpoint"; id: number }
  /** Forks the run as of just after an index in the log. */
  | { type: "fork"; at: number }
  /** An envelope. Inside it, a view with an id of its own speaks this whole protocol with `env.forks[branch]`. */
  | { type: "branch"; branch: number; command: Command }
  | { type: "inspect"; agent: string; request: number | null };

/** A confirmation's card as this view shows it. */
export interface ShownCard {
  key: string;
  draft: CardDraft;
}

/** `view` is a random id that each view picks for itself. */
export type Command = Action & { view: string };

export interface PastRequest {
  id: number;
  status: ReplyItem["status"];
  prompt_tokens: number;
  completion_tokens: number;
  estimated: boolean;
  /** Null while it runs. */
  seconds: number | null;
  first_chunk_seconds: number | null;
}

export interface Inspection {
  type: "inspection";
  view: string;
  agent: string;
  system_prompt: string;
  queue: { id: number; sender: string; role: BusMessage["role"]; content: string; time: number }[];
  /** Oldest first. */
  requests: PastRequest[];
  /** The past request that `body` shows, or null for the next one. */
  request: number | null;
  /** Indented JSON, or empty if building it raised `error`. */
  body: string;
  error: string | null;
}

export interface FetchedImage {
  type: "image";
  view: string;
  id: string;
  /** A data URL. */
  url: string;
}

/** The fork that a view asked for is `env.forks[branch]`. */
export interface Forked {
  type: "forked";
  view: string;
  branch: number;
  at: number;
}

/** A command failed, and changed nothing. */
export interface Refusal {
  type: "refusal";
  view: string;
  command: Action["type"];
  message: string;
}
