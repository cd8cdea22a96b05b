/** What Python and the front end say to each other. `maa_notebook/ui/` holds the other half. */

/** All that the front end needs from its host. */
export interface Transport {
  /** No Python is behind it, so the app leaves out every control that would change the run. */
  readonly readOnly?: boolean;
  send(command: Command): void;
  /** Calls `listener` at once with the whole state, then with each update. Returns a function that stops. */
  listen(listener: (update: Update) => void): () => void;
}

// Small state. In the widget, each key is a synced trait that only Python sets.

export interface State {
  name: string;
  agents: AgentSummary[];
  /** The length of the log. */
  events: number;
  /** The names of `env.forks`. */
  forks: string[];
  notices: Notice[];
  paused: boolean;
  /** Why the room is paused, or null while it is not. */
  pause: Pause | null;
  /** The first 20 steps that wait, in the order in which Step takes them. */
  next_steps: NextStep[];
  breakpoints: Breakpoint[];
  budget: Budget;
  confirmations: Confirmation[];
  permissions: Permissions;
  /** The enlarged agent, or null for all. */
  selected: string | null;
}

export type Status = "idle" | "waiting" | "generating" | "tool_calling" | "confirming" | "error";

export interface AgentSummary {
  name: string;
  /** For a coded agent, "tool_calling" is its own code, and "waiting" is for `awaiting` or its model's turn. */
  status: Status;
  /** A BaseAgent. Mail starts nothing in it, and Retry runs its task again. */
  coded: boolean;
  /** The topics that its code waits for. */
  awaiting: string[];
  /** Whom it may write to, where null is everyone. It may name agents that are not in the room. */
  peers: string[] | null;
  /** It may write to all its peers at once. */
  broadcast: boolean;
  /** Empty for a coded agent that has none. */
  model: string;
  scripted: boolean;
  /** Unread messages. */
  queue: number;
  /** Interrupt all holds this agent's mail until Resume, even though the room is not paused. */
  held: boolean;
  tokens: number;
  /** In the currency of the user's prices, or null without them. */
  cost: number | null;
  error: string | null;
  /** The error is a context overflow, which Compact can cure. */
  overflow: boolean;
  /** Changes whenever an open inspector on this agent is out of date. */
  revision: number;
}

export type LimitName = "llm_calls" | "depth" | "tool_rounds" | "tokens";

export interface Pause {
  /**
   * "stop_button" is the kernel's. "superseded": the cell that made this room ran again. "forked" and
   * "loaded": it has not set off yet. "missing": `agent` needs `detail`. "log": its file cannot be written.
   */
  reason:
    | "user"
    | "limit"
    | "breakpoint"
    | "stop_button"
    | "superseded"
    | "forked"
    | "loaded"
    | "missing"
    | "log";
  /** The limit's name, the breakpoint's description, what is missing or why the write failed, else empty. */
  detail: string;
  /** The agent whose step met the limit or the breakpoint. */
  agent: string | null;
}

export interface NextStep {
  agent: string;
  kind: "model" | "tools" | "compact";
  /** How many messages a model step will read. */
  mail: number;
  /** The tools that a tools step will call. */
  tools: string[];
}

export interface Breakpoint {
  id: number;
  agent: string | null;
  tool: string | null;
  topic: string | null;
  /** The name of a Python condition. */
  when: string | null;
}

/** What the present allowance has used, and the limits, where null is no limit. */
export interface Budget {
  llm_calls: number;
  tokens: number;
  /** Of the whole run, or null without prices. */
  cost: number | null;
  limits: Record<LimitName | "concurrency", number | null>;
}

export type Evidence = { message: number } | { agent: string; call: string };

/** A sign of trouble. */
export interface Notice {
  kind: "repetition" | "failing_tool" | "unread_mail" | "unanswered";
  /** For "unanswered": who answered in plain text, and who asked. */
  agents: string[];
  tool: string | null;
  /** How much evidence there is. Only the first pieces are listed. */
  count: number;
  evidence: Evidence[];
}

export interface Confirmation {
  id: number;
  agent: string;
  tool: string;
  /** Indented JSON. It stays text both ways, since parsing would round large integers. */
  arguments: string;
}

export type Permission = "allow" | "deny";
export type Policy = "ask" | Permission;

export interface Permissions {
  policy: Policy;
  /** Agent "*" is everyone. A deny that matches wins over any allow. */
  rules: { agent: string; tool: string; value: Permission }[];
  /** Each agent's tools that need confirmation. */
  confirmable: { agent: string; tool: string }[];
}

// Transcripts.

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
  /** Tool calls as they stream in. Emptied when the reply ends and they become cards. */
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
  queue: { id: number; sender: string; role: BusMessage["role"]; content: string }[];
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

/** Every view hears every update, and ignores those that name another view. */
export type Update =
  | { type: "state"; state: Partial<State> }
  | Frame
  | Snapshot
  | Inspection
  | FetchedImage
  | Refusal
  | Forked
  | { type: "branch"; branch: number; update: Update };

export type Action =
  /** Asks for a snapshot, and counts this view as someone who can answer confirmations. */
  | { type: "hello" }
  | { type: "bye" }
  | { type: "select"; agent: string | null }
  /** Each attachment is an image file in base64. With one, the content may be empty. */
  | { type: "instruct"; content: string; agent: string | null; attachments?: string[] }
  | { type: "get_image"; id: string }
  | { type: "pause" }
  /** Also Continue at a limit, and the release of held mail. */
  | { type: "resume" }
  | { type: "step"; agent: string | null }
  /** Null interrupts all. */
  | { type: "interrupt"; agent: string | null }
  | { type: "retry"; agent: string }
  | { type: "compact"; agent: string }
  /** `ids` are the confirmations that the person saw. `arguments` is edited JSON text, for a single id. */
  | { type: "answer"; ids: number[]; allow: boolean; remember: boolean; arguments?: string; reason?: string }
  /** A null value removes the rule. Agent "*" also removes every single agent's rule for that tool. */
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

/** `view` is a random id that each view picks for itself. */
export type Command = Action & { view: string };
