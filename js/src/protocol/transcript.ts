/** Messages, and the entries of each pane. */

import type { PartName } from "../parts";

export interface BusMessage {
  id: number;
  sender: string;
  /** Null is a broadcast. */
  recipient: string | null;
  /** Those whose inbox it entered. */
  recipients: string[];
  /** "user" is an instruction. */
  role: "user" | "assistant";
  content: string;
  topic: string | null;
  /** Indented JSON. */
  payload: string | null;
  /** Image ids. */
  attachments: string[];
  /** It waits in an inbox without starting a turn. */
  quiet: boolean;
  /** Seconds since the epoch. */
  time: number;
  depth: number;
  /** Its index in the log. */
  at: number;
}

/** The index in the log and the time at which an item took a status, which is "" for kinds with none. */
export type Stage = [at: number, time: number, status: string];

interface InPane {
  /** Unique in the room. A pane shows its items in the order of their ids. */
  id: number;
  agent: string;
  /** When it appeared, and then each change of its status. */
  trail: [Stage, ...Stage[]];
  /** For each edit of a mail's `edited` or a tool's `arguments`: its index in the log, and the value before. */
  edits?: [at: number, before: string | null][];
}

export interface MailItem extends InPane {
  kind: "mail";
  /** The id of a BusMessage that came in this frame or an earlier one. */
  message: number;
  status: "sent" | "queued" | "read" | "dropped";
  /** The content, if a person changed it in this agent's queue. */
  edited: string | null;
  /** It passes on the closing text just above it, as happens in rounds. */
  repeats?: true;
}

export interface ReplyItem extends InPane {
  kind: "reply";
  text: string;
  reasoning: string;
  /** Tool calls as they stream in. They become cards when the reply ends, and stay if it is cut off. */
  calling: string;
  status: "streaming" | "done" | "length" | "content_filter" | "interrupted" | "failed";
  /** This reply is a summary that replaces older turns. */
  summary: boolean;
  /** Why it failed; while streaming, why it is tried again; when done, why its structured answer was rejected. */
  error: string | null;
  /** Seconds from when this item was sent until the next attempt. */
  retry_in: number | null;
}

export interface ToolItem extends InPane {
  kind: "tool";
  /** The id of the call. */
  call: string;
  name: string;
  /** Indented JSON or, if that is broken, what the model wrote. */
  arguments: string;
  /** "unknown": it had started when the run was cut off, and was not repeated. */
  status:
    | "pending"
    | "confirming"
    | "running"
    | "done"
    | "failed"
    | "denied"
    | "timeout"
    | "interrupted"
    | "unknown";
  /** A sync tool that was interrupted or timed out and has not returned yet. */
  still_running: boolean;
  result: string;
  /** What the tool printed. */
  output: string;
  /** The ids of the images that it returned. */
  images: string[];
  /** The id of its Confirmation while the status is "confirming". */
  confirmation: number | null;
}

export interface NoteItem extends InPane {
  kind: "note";
  note: "changed" | "replaced" | "left";
  /** For "changed", the trait's name. */
  detail: string;
}

/** The start or the end of an agent's part in an orchestrator's run. */
export interface RunItem extends InPane {
  kind: "run";
  status: "started" | "ok" | "error" | "timeout";
  /** The task, the result or the error. Often indented JSON. */
  text: string;
}

/** What a coded agent asked its model. */
export interface PromptItem extends InPane {
  kind: "prompt";
  text: string;
  images: string[];
}

export type Item = MailItem | ReplyItem | ToolItem | NoteItem | RunItem | PromptItem;

/** Text to add to the end of an item's field. */
export type Delta = [item: number, field: "text" | "reasoning" | "calling" | "output", text: string];

/** Comes with a snapshot, since a browser's clock may be far from Python's. */
export interface Silences {
  /** For how long each model call that is under way has brought no text. */
  silences?: [item: number, seconds: number][];
}

/** Asks for a script that panes load on demand. */
export interface GetPart {
  type: "get_part";
  name: PartName;
}

export interface FetchedPart {
  type: "part";
  view: string;
  name: PartName;
  script: string;
}
