/** Small state. In the widget, each key is a synced trait that only Python sets. */

export interface State {
  name: string;
  agents: AgentSummary[];
  /** Every agent that the run has ever had, in the order in which they first joined. */
  joined: string[];
  /** The length of the log. */
  events: number;
  /** The names of `env.forks`. */
  forks: string[];
  /** How the user's code reaches a room that has forks, such as `env`, or null if no variable leads to it. */
  variable: string | null;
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
  /** The agent that was last enlarged in any view, or null for all. It is for Python to read. */
  selected: string | null;
  /** What Python has set `selected` to, which every view follows. Null again once a view chooses. */
  requested_pane: { agent: string | null } | null;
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
  /** Its latest reply was interrupted, and Retry writes it again. */
  interrupted?: boolean;
  /** Changes whenever an open inspector on this agent is out of date. */
  revision: number;
}

export type LimitName = "llm_calls" | "depth" | "tool_rounds" | "tokens";

export interface Pause {
  /**
   * "stop_button" is the kernel's. "superseded": the cell that made this room ran again. "forked" and
   * "loaded": it has not set off yet. "missing": `agent` needs `detail`. "log": its file cannot be written.
   * "rule": `detail` is a whole sentence that says why.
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
    | "log"
    | "rule";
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
  /** What the whole run has used. */
  total: { llm_calls: number; tokens: number };
  /** Of the whole run, or null without prices. */
  cost: number | null;
  limits: Record<LimitName | "concurrency", number | null>;
}

export type Evidence = { message: number } | { agent: string; call: string };

/** A sign of trouble. */
export interface Notice {
  kind:
    | "repetition"
    | "failing_tool"
    | "unread_mail"
    | "unanswered"
    | "call_as_text"
    | "tools_left_out"
    | "images_left_out";
  /** For "unanswered": who answered in plain text, and who asked. */
  agents: string[];
  tool: string | null;
  /** How much evidence there is. Only the first pieces are listed. */
  count: number;
  evidence: Evidence[];
}

/** One argument of a call. It stays text both ways, since parsing would round large integers. */
export interface Field {
  name: string;
  text: string;
  /** The text is indented JSON. Otherwise the argument is a string, and this is that string. */
  json: boolean;
}

/** What a person has typed on a card, in whichever view. */
export interface CardDraft {
  /** The view that typed last. */
  author: string;
  /** The text of each changed field, or of all the arguments as JSON. */
  edits: Record<string, string> | string;
  reason: string;
}

export interface Confirmation {
  id: number;
  /** Unlike the id, it never stands for another call after a restart. */
  key: string;
  agent: string;
  tool: string;
  fields: Field[];
  draft: CardDraft;
  /** A rule or the policy allows the tool, but this call was changed by a person and waits for one. */
  despite_rule: boolean;
  /** Until it times out, as of when this was sent. Null is never. */
  seconds_left: number | null;
  /** False during a pause, and while it has a draft. */
  counting: boolean;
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
