import type { LimitName } from "../protocol";
import type { Labels } from "./english";

const LIMITS: Record<string, string> = {
  llm_calls: "模型调用次数",
  depth: "消息深度",
  tool_rounds: "工具调用轮数",
  tokens: "词元用量",
} satisfies Record<LimitName, string>;

export const chinese: Labels = {
  language: "zh",
  connecting: "正在等待 Python…",
  disconnected: "与 Python 的连接已断开。如果内核已重启，请重新运行单元格。",
  close: "关闭",
  save: "保存",
  cancel: "取消",
  everyone: "所有人",
  showAll: (characters) => `显示全部 ${characters} 个字符`,
  showEarlier: (count) => `上方还有 ${count} 项`,
  showLater: (count) => `下方还有 ${count} 项`,
  latest: "最新",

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
  },

  tabs: { panes: "窗格", messages: "消息记录", sequence: "时序图" },

  notices: {
    paused: {
      user: () => "已暂停。",
      limit: ({ detail, agent }) =>
        `${LIMITS[detail] ?? detail}达到上限，已${agent ? `在 ${agent} 的下一步之前` : ""}暂停。没有丢失任何内容。`,
      breakpoint: ({ detail }) => `已在断点处暂停：${detail}。`,
      stop_button: () => "已被内核的停止按钮暂停。",
      superseded: () => "创建此房间的单元格再次运行并建立了新房间，因此这里已暂停。",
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
    retry: "重试",
    compact: "压缩",
    compactHint: "用摘要替换较早的对话。日志仍保留全部内容。",
    note: {
      changed: (trait) => `${trait} 已修改`,
      replaced: () => "已被同名的新智能体替换",
      left: () => "已离开房间",
    },
  },

  mail: {
    instruction: "指令",
    payload: "附带数据",
    edited: "已编辑",
    status: { queued: "排队中", dropped: "已丢弃" },
  },

  reply: {
    reasoning: "思考过程",
    summary: "较早对话的摘要",
    waiting: "正在等待模型",
    retrying: (seconds) => (seconds > 0 ? `${seconds} 秒后再次尝试` : "正在再次尝试"),
    status: {
      streaming: "生成中",
      done: "已完成",
      length: "因达到长度上限而截断",
      content_filter: "被内容过滤器终止",
      interrupted: "已中断",
      failed: "失败",
    },
  },

  tool: {
    arguments: "参数",
    output: "打印输出",
    result: "结果",
    stillRunning: "仍在运行",
    status: {
      pending: "待运行",
      confirming: "待批准",
      running: "运行中",
      done: "已完成",
      failed: "失败",
      denied: "已拒绝",
      timeout: "已超时",
      interrupted: "已中断",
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
    send: "发送",
  },

  history: {
    filter: "筛选",
    agent: "相关智能体",
    anyAgent: "任意智能体",
    count: (shown, total) => `${shown === total ? "" : `${shown} / `}${total} 条消息`,
    empty: "还没有消息。",
    noMatch: "没有符合筛选条件的消息。",
    others: "其他",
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
