import type { Action, LimitName, NextStep, Notice, Pause } from "../protocol";

const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const LIMITS: Record<string, string> = {
  llm_calls: "model calls",
  depth: "message depth",
  tool_rounds: "tool rounds",
  tokens: "tokens",
} satisfies Record<LimitName, string>;

export const english = {
  language: "en",
  connecting: "Waiting for Python…",
  disconnected: "The connection to Python is gone. If the kernel restarted, run the cells again.",
  close: "Close",
  save: "Save",
  cancel: "Cancel",
  everyone: "Everyone",
  showAll: (characters: number) => `Show all ${counted(characters, "character")}`,
  showEarlier: (count: number) => `${count.toLocaleString("en")} more above`,
  showLater: (count: number) => `${count.toLocaleString("en")} more below`,
  latest: "Latest",

  toolbar: {
    pause: "Pause",
    resume: "Resume",
    continue: "Continue",
    step: "Step",
    stepHint: "Run one model call or one batch of tool calls, then stay paused",
    interruptAll: "Interrupt all",
    calls: "calls",
    tokens: "tokens",
    budgetHint: "Used since the allowance was last renewed",
    cost: (amount: string) => `cost ${amount}`,
    costHint: "Of the whole run, at the prices in env.prices",
    readOnly: "read-only",
  },

  tabs: { panes: "Panes", messages: "Messages", sequence: "Sequence", graph: "Graph", time: "Time" },

  timeline: {
    title: "Timeline",
    live: "Live",
    end: "End",
    earlier: "Past",
    toLive: "Back to live",
    toEnd: "Back to the end",
    past: "Showing the past.",
    position: (at: number, last: number) => `Just after event ${at} of ${last}.`,
    previous: "Previous message",
    next: "Next message",
  },

  forks: {
    title: "Forks",
    shown: "Run shown",
    here: "Fork here",
    inPython: "In Python:",
    back: (name: string) => `Back to ${name}`,
    toApprove: (count: number, name: string) => `${count} to approve in ${name}`,
  },

  chart: {
    activities: {
      confirming: "needs approval",
      tool: "in a tool",
      generating: "generating",
      task: "on its task",
      waiting: "mail queued",
    },
    shortened: "Idle time is shortened.",
    cut: (duration: string) => `Nobody worked for ${duration}`,
  },

  troubles: {
    count: (count: number) => counted(count, "notice"),
    message: (number: number) => `Message ${number}`,
    call: (number: number) => `Call ${number}`,
    kinds: {
      repetition: ({ agents, count }) =>
        `Much the same is said in ${counted(count, "message")} by ${agents.join(", ")}.`,
      failing_tool: ({ agents, tool, count }) =>
        `${agents[0]} made the same failing call of ${tool} ${count} times.`,
      unread_mail: ({ agents, count }) => `${agents[0]} never read ${counted(count, "message")}.`,
      unanswered: ({ agents }) => `${agents[0]} answered in plain text, which ${agents[1]} never gets.`,
    } as Record<Notice["kind"], (notice: Notice) => string>,
  },

  notices: {
    paused: {
      user: () => "Paused.",
      limit: ({ detail, agent }) =>
        `Paused at the limit on ${LIMITS[detail] ?? detail}${agent ? `, before ${agent}'s step` : ""}. Nothing is lost.`,
      breakpoint: ({ detail }) => `Paused at a breakpoint: ${detail}.`,
      stop_button: () => "Paused by the kernel's stop button.",
      superseded: () => "Paused, because the cell that made this room ran again and made a new one.",
      forked: () => "This fork has not set off yet. Save any edit, then Resume or Step.",
      loaded: () => "This loaded run has not set off yet. Resume or Step to go on.",
      missing: ({ agent, detail }) => `${agent} needs ${detail}. Give it in Python, then Resume.`,
      log: ({ detail }) =>
        `The log file cannot be written (${detail}). Free some space or set env.log to another path, then Resume.`,
    } as Record<Pause["reason"], (pause: Pause) => string>,
    held: "Interrupted. Mail that was already queued is on hold.",
    next: "Next:",
    nothingNext: "No step is waiting.",
    step: {
      model: ({ agent, mail }) =>
        mail > 0 ? `${agent} reads ${counted(mail, "message")}` : `${agent} calls the model`,
      tools: ({ agent, tools }) => `${agent} runs ${tools.join(", ")}`,
      compact: ({ agent }) => `${agent} compacts its history`,
    } as Record<NextStep["kind"], (step: NextStep) => string>,
    refused: {
      instruct: "Not sent.",
      answer: "Not answered.",
      set_prompt: "Not saved.",
      edit_mail: "Not changed.",
      add_breakpoint: "Not added.",
      fork: "Not forked.",
    } as Partial<Record<Action["type"], string>>,
    refusedOther: "Not done.",
    dismiss: "Dismiss",
  },

  agents: {
    title: "Agents",
    all: "All",
    none: "No agents yet. Add one in a cell:",
    status: {
      idle: "idle",
      waiting: "waiting",
      generating: "generating",
      tool_calling: "using tools",
      confirming: "needs approval",
      error: "error",
    },
    computing: "running",
    held: "on hold",
    queue: (count: number) => `${counted(count, "message")} queued`,
    tokens: (count: number) => counted(count, "token"),
    page: (first: number, last: number, total: number) => `${first}–${last} of ${total}`,
    previousPage: "Previous page",
    nextPage: "Next page",
  },

  pane: {
    scripted: "scripted",
    scriptedHint: "These replies come from a script, not from a model",
    empty: "Nothing yet.",
    transcript: (agent: string) => `Transcript of ${agent}`,
    interrupt: (agent: string) => `Interrupt ${agent}`,
    step: (agent: string) => `Step ${agent}`,
    inspect: (agent: string) => `Inspect ${agent}`,
    enlarge: (agent: string) => `Enlarge ${agent}`,
    shrink: "Back to the grid",
    coded: "Written in code",
    awaiting: (topics: string[]) => `Waiting for ${topics.join(", ")}`,
    retry: "Retry",
    retryTask: "Run the task again",
    compact: "Compact",
    compactHint: "Replace older turns with a summary. The log keeps everything.",
    note: {
      changed: (trait: string) => `${trait} changed`,
      replaced: () => "replaced by a new agent of this name",
      left: () => "left the room",
    },
  },

  run: { started: "Task", prompt: "Prompt", ok: "Result", error: "Failed", timeout: "Timed out" },

  mail: {
    inInbox: "in inbox",
    inInboxHint: "This mail starts nothing",
    instruction: "Instruction",
    payload: "Payload",
    edited: "edited",
    repeats: "the text above",
    status: { queued: "queued", dropped: "dropped" },
  },

  reply: {
    reasoning: "Reasoning",
    summary: "Summary of older turns",
    waiting: "Waiting for the model",
    rejected: "Answer rejected",
    retrying: (seconds: number) => (seconds > 0 ? `Trying again in ${seconds} s` : "Trying again"),
    status: {
      streaming: "Streaming",
      done: "Done",
      length: "Cut off at the length limit",
      content_filter: "Stopped by a content filter",
      interrupted: "Interrupted",
      failed: "Failed",
    },
  },

  tool: {
    arguments: "Arguments",
    output: "Printed",
    result: "Result",
    stillRunning: "still running",
    status: {
      pending: "pending",
      confirming: "needs approval",
      running: "running",
      done: "done",
      failed: "failed",
      denied: "denied",
      timeout: "timed out",
      interrupted: "interrupted",
      unknown: "outcome unknown",
    },
  },

  confirmation: {
    question: (tool: string) => `Run ${tool}?`,
    count: (count: number) => `${count} to approve`,
    reason: "Reason to deny (optional)",
    undoEdit: "Undo edit",
    allow: "Allow",
    alwaysAllow: "Always allow",
    deny: "Deny",
    alwaysDeny: "Always deny",
    allowAll: "Allow all",
    denyAll: "Deny all",
  },

  composer: {
    message: "Message",
    recipient: "Recipient",
    placeholder: "Give an instruction. Enter sends, Shift+Enter adds a line.",
    onlyCoded: "Mail does not start an agent written in code.",
    send: "Send",
  },

  images: {
    count: (count: number) => counted(count, "image"),
    enlarge: (name: string) => `Enlarge image ${name}`,
    refused: "not a PNG, JPEG, GIF or WebP image",
  },

  attachments: {
    title: "Attached images",
    add: "Attach images",
    hint: "Attach images. You can also paste or drop them.",
    remove: (name: string) => `Remove ${name}`,
    leftOut: (names: string[]) =>
      `Not attached: ${names.length > 3 ? counted(names.length, "file") : names.join(", ")}.`,
    wrongType: "Only PNG, JPEG, GIF and WebP images can be sent.",
    unreadable: "Reading failed. Choose an image file that you can open.",
    tooMany: (most: number) => `A message takes at most ${most} images. Send them in parts.`,
    tooLarge: (megabytes: number) =>
      `A message takes at most ${megabytes} MB of images. Scale them down, or send them in parts.`,
    tooLong: "This is too much for one message. Send it in parts.",
  },

  graph: {
    allowed: "may write",
    used: "wrote",
    forbidden: "wrote, but may not now",
    busiest: (shown: number, total: number) => `The busiest ${shown} of ${total} agents.`,
    mesh: "Each may write to every other.",
    chooseForCounts: "Choose an agent to see counts.",
    messages: (count: number) => counted(count, "message"),
    inWords: "The graph in words",
    mayWriteToAll: (agent: string) => `${agent} may write to everyone.`,
    mayWrite: (agent: string, peers: string[], partial: boolean) =>
      `${agent} may write to ${peers.join(", ") || "nobody"}${partial ? " among those shown" : ""}.`,
    noBroadcast: "May not broadcast.",
    sent: (to: string, count: number) => `Sent ${counted(count, "message")} to ${to}.`,
  },

  history: {
    filter: "Filter",
    agent: "Involving",
    anyAgent: "Any agent",
    count: (shown: number, total: number) =>
      `${shown === total ? "" : `${shown.toLocaleString("en")} of `}${counted(total, "message")}`,
    empty: "No messages yet.",
    noMatch: "No message matches the filter.",
    others: "others",
  },

  inspector: {
    title: (agent: string) => `Inspector: ${agent}`,
    systemPrompt: "System prompt",
    promptHint: "Takes effect at the next step.",
    queue: "Queue",
    emptyQueue: "No mail is waiting.",
    mailText: "Mail text",
    mailGone: "This mail left the queue before your edit was saved.",
    drop: "Drop",
    requests: "Requests",
    nextRequest: "Next request",
    request: (number: number) => `Request ${number}`,
    columns: ["Tokens in", "Tokens out", "First chunk", "Total"],
    estimated: "Estimated, because the endpoint reported no usage",
  },

  permissions: {
    title: "Permissions",
    policy: "When no rule matches",
    policies: { ask: "Ask me", allow: "Allow", deny: "Deny, even if a rule allows" },
    rules: { none: "No rule", allow: "Allow", deny: "Deny" },
    rule: (agent: string, tool: string) => `${tool} for ${agent}`,
    inherited: (rule: string) => `${rule}, as for all`,
    allAgents: "All agents",
    applyToAll: "Apply to all agents",
    find: "Find an agent or a tool",
    noMatch: "Nothing matches.",
    overridden: "a deny wins",
    empty: "No tool needs confirmation.",
  },

  breakpoints: {
    title: "Breakpoints",
    hint: "The room pauses before a step that matches every field given.",
    empty: "No breakpoints.",
    fields: { agent: "Agent", tool: "Tool", topic: "Topic", when: "Condition" },
    any: "any",
    everyStep: "Every step",
    add: "Add breakpoint",
    remove: "Remove",
  },
};

export type Labels = typeof english;
