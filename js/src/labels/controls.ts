/** Words of the controls that steer a run. */

import type { Action, LimitName, NextStep, Pause } from "../protocol";
import { counted } from "./counted";

const LIMITS: Record<string, string> = {
  llm_calls: "model calls",
  depth: "message depth",
  tool_rounds: "tool rounds",
  tokens: "tokens",
} satisfies Record<LimitName, string>;

const CHINESE_LIMITS: Record<string, string> = {
  llm_calls: "模型调用次数",
  depth: "消息深度",
  tool_rounds: "工具调用轮数",
  tokens: "词元用量",
} satisfies Record<LimitName, string>;

const english = {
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
      rule: ({ detail }) => `Paused. ${detail}`,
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

const chinese: typeof english = {
  toolbar: {
    pause: "暂停",
    resume: "恢复",
    continue: "继续",
    step: "单步",
    stepHint: "执行一次模型调用或一批工具调用，然后保持暂停",
    interruptAll: "全部中断",
    calls: "次调用",
    tokens: "词元",
    budgetHint: "本轮额度的用量",
    cost: (amount) => `费用 ${amount}`,
    costHint: "整次运行的费用，按 env.prices 计价",
    readOnly: "只读",
  },

  tabs: { panes: "窗格", messages: "消息记录", sequence: "时序图", graph: "关系图", time: "耗时" },

  timeline: {
    title: "时间轴",
    live: "实时",
    end: "结尾",
    earlier: "过去",
    toLive: "回到实时",
    toEnd: "回到结尾",
    past: "正在查看过去。",
    position: (at, last) => `事件 ${at} / ${last} 之后。`,
    previous: "上一条消息",
    next: "下一条消息",
  },

  forks: {
    title: "分支",
    shown: "显示的运行",
    here: "从此处分支",
    inPython: "在 Python 中：",
    back: (name) => `返回 ${name}`,
    toApprove: (count, name) => `${name} 有 ${count} 项待批准`,
  },

  notices: {
    paused: {
      user: () => "已暂停。",
      limit: ({ detail, agent }) =>
        `${CHINESE_LIMITS[detail] ?? detail}达到上限，已${agent ? `在 ${agent} 的下一步之前` : ""}暂停。没有丢失任何内容。`,
      breakpoint: ({ detail }) => `已在断点处暂停：${detail}。`,
      stop_button: () => "已被内核的停止按钮暂停。",
      superseded: () => "创建此房间的单元格再次运行并建立了新房间，因此这里已暂停。",
      forked: () => "此分支尚未开始。保存修改后，点“恢复”或“单步”。",
      loaded: () => "载入的运行尚未开始。点“恢复”或“单步”继续。",
      missing: ({ agent, detail }) => `${agent} 缺少 ${detail}。请在 Python 中提供，然后恢复。`,
      log: ({ detail }) => `无法写入日志文件（${detail}）。请腾出空间或将 env.log 改为其他路径，然后恢复。`,
      rule: ({ detail }) => `已暂停。${detail}`,
    },
    held: "已中断。此前排队的消息暂不处理。",
    next: "下一步：",
    nothingNext: "没有等待执行的步骤。",
    step: {
      model: ({ agent, mail }) => (mail > 0 ? `${agent} 读取 ${mail} 条消息` : `${agent} 调用模型`),
      tools: ({ agent, tools }) => `${agent} 运行 ${tools.join("、")}`,
      compact: ({ agent }) => `${agent} 压缩历史`,
    },
    refused: {
      instruct: "未发送。",
      answer: "答复未生效。",
      set_prompt: "未保存。",
      edit_mail: "未修改。",
      add_breakpoint: "未添加。",
      fork: "未创建分支。",
    },
    refusedOther: "未执行。",
    dismiss: "知道了",
  },

  agents: {
    title: "智能体",
    all: "全部",
    none: "还没有智能体。请在单元格中添加：",
    status: {
      idle: "空闲",
      waiting: "等待中",
      generating: "生成中",
      tool_calling: "调用工具",
      confirming: "待批准",
      error: "出错",
    },
    computing: "运行中",
    held: "已搁置",
    queue: (count) => `${count} 条消息排队中`,
    tokens: (count) => `${count} 个词元`,
    page: (first, last, total) => `${first}–${last}，共 ${total} 个`,
    previousPage: "上一页",
    nextPage: "下一页",
  },

  pane: {
    scripted: "脚本",
    scriptedHint: "这些回复来自脚本，而不是模型",
    empty: "暂无内容。",
    transcript: (agent) => `${agent} 的记录`,
    interrupt: (agent) => `中断 ${agent}`,
    step: (agent) => `单步执行 ${agent}`,
    inspect: (agent) => `检查 ${agent}`,
    enlarge: (agent) => `放大 ${agent}`,
    shrink: "返回网格",
    coded: "由代码编写",
    awaiting: (topics) => `正在等待 ${topics.join("、")}`,
    retry: "重试",
    retryTask: "重新运行任务",
    compact: "压缩",
    compactHint: "用摘要替换较早的对话。日志仍保留全部内容。",
    note: {
      changed: (trait) => `${trait} 已修改`,
      replaced: () => "已被同名的新智能体替换",
      left: () => "已离开房间",
    },
  },

  confirmation: {
    question: (tool) => `运行 ${tool} 吗？`,
    count: (count) => `${count} 项待批准`,
    reason: "拒绝理由（可选）",
    undoEdit: "撤销修改",
    allow: "允许",
    alwaysAllow: "始终允许",
    deny: "拒绝",
    alwaysDeny: "始终拒绝",
    allowAll: "全部允许",
    denyAll: "全部拒绝",
  },

  composer: {
    message: "消息",
    recipient: "接收者",
    placeholder: "输入指令。Enter 发送，Shift+Enter 换行。",
    onlyCoded: "消息不会启动由代码编写的智能体。",
    send: "发送",
  },

  attachments: {
    title: "已添加的图片",
    add: "添加图片",
    hint: "添加图片，也可以粘贴或拖入。",
    remove: (name) => `移除 ${name}`,
    leftOut: (names) => `未添加：${names.length > 3 ? `${names.length} 个文件` : names.join("、")}。`,
    wrongType: "只能发送 PNG、JPEG、GIF 和 WebP 图片。",
    unreadable: "读取失败。请选择能打开的图片文件。",
    tooMany: (most) => `每条消息最多 ${most} 张图片。请分批发送。`,
    tooLarge: (megabytes) => `每条消息的图片合计最多 ${megabytes} MB。请缩小图片或分批发送。`,
    tooLong: "内容超出一条消息的容量。请分批发送。",
  },

  inspector: {
    title: (agent) => `检查器：${agent}`,
    systemPrompt: "系统提示词",
    promptHint: "从下一步开始生效。",
    queue: "队列",
    emptyQueue: "没有排队的消息。",
    mailText: "正文",
    mailGone: "修改保存之前，这条消息已离开队列。",
    drop: "丢弃",
    requests: "请求",
    nextRequest: "下一个请求",
    request: (number) => `请求 ${number}`,
    columns: ["输入词元", "输出词元", "首块延迟", "总耗时"],
    estimated: "端点未报告用量，此为估算值",
  },

  permissions: {
    title: "权限",
    policy: "没有匹配的规则时",
    policies: { ask: "询问我", allow: "允许", deny: "拒绝，即使有规则允许" },
    rules: { none: "无规则", allow: "允许", deny: "拒绝" },
    rule: (agent, tool) => `${agent} 的 ${tool}`,
    inherited: (rule) => `${rule}（同所有智能体）`,
    allAgents: "所有智能体",
    applyToAll: "应用到所有智能体",
    find: "查找智能体或工具",
    noMatch: "没有匹配项。",
    overridden: "拒绝优先",
    empty: "没有需要确认的工具。",
  },

  breakpoints: {
    title: "断点",
    hint: "某一步符合所填的全部条件时，房间会在执行它之前暂停。",
    empty: "没有断点。",
    fields: { agent: "智能体", tool: "工具", topic: "主题", when: "条件" },
    any: "任意",
    everyStep: "每一步",
    add: "添加断点",
    remove: "移除",
  },
};

export const controls = { english, chinese };
