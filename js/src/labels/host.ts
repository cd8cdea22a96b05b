/** Words about the connection to Python, and the page around the app. */

const english = {
  connecting: "Waiting for Python…",
  connection: {
    says: {
      busy: "Python is busy with a cell.",
      silent: "Python is not answering.",
      lost: "The connection to Python is lost.",
      gone: "The connection to Python is gone.",
    },
    advice: {
      busy: "The agents, and what you click or send, wait until the cell ends.",
      silent: "It may be busy, or the connection may be broken. This view will catch up when it answers.",
      lost: "Trying again… This view will catch up.",
      gone: "This is how the run last stood. If the kernel restarted, run the cells again.",
    },
    offline: "The page is not connected to Python. Try again when it is.",
    notLive: "Offline",
    unknown: "offline",
    cutOff: "Cut off here: no connection to Python",
    meantFor: (names: string[]) =>
      `Check the recipient: the text that came back was for ${names.join(", ")}.`,
    instruction: {
      unconfirmed: "Python has not confirmed your instruction, so it is back in the message box.",
      missing: "Your instruction did not reach Python. It is back in the message box.",
      arrived: "Your instruction reached Python after all. There is no need to send it again.",
    },
  },
  dock: {
    title: (name: string) => `${name} has lost its output. env.widget() in a cell puts it back.`,
  },
  download: {
    title: "Download",
    of: (name: string) => `Download ${name}`,
    formats: { log: "Log", html: "HTML page" },
    about: {
      log: "Every event, as env.save() writes it. MultiAgentEnvironment.load() opens it.",
      html: "The run as one read-only page, which needs no Python and no network.",
    },
  },
};

const chinese: typeof english = {
  connecting: "正在等待 Python…",
  connection: {
    says: {
      busy: "Python 正忙于运行单元格。",
      silent: "Python 没有响应。",
      lost: "与 Python 的连接已中断。",
      gone: "与 Python 的连接已断开。",
    },
    advice: {
      busy: "智能体以及你的点击和指令都会等到该单元格结束。",
      silent: "它可能正忙，也可能是连接中断。它响应后，此视图会自动更新。",
      lost: "正在重试… 连接恢复后，此视图会自动更新。",
      gone: "这里是运行的最后状态。如果内核已重启，请重新运行单元格。",
    },
    offline: "页面未连接到 Python，请在连接恢复后重试。",
    notLive: "离线",
    unknown: "离线",
    cutOff: "在此中断：未连接到 Python",
    meantFor: (names) => `请核对收件人：退回的文字原本发给 ${names.join("、")}。`,
    instruction: {
      unconfirmed: "Python 尚未确认你的指令，它已退回消息框。",
      missing: "你的指令没有送达 Python，它已退回消息框。",
      arrived: "你的指令最终已送达 Python，无需再次发送。",
    },
  },
  dock: {
    title: (name) => `${name} 的输出已丢失。在单元格中运行 env.widget() 可将其放回。`,
  },
  download: {
    title: "下载",
    of: (name) => `下载 ${name}`,
    formats: { log: "日志", html: "HTML 页面" },
    about: {
      log: "全部事件，与 env.save() 写出的相同。可用 MultiAgentEnvironment.load() 打开。",
      html: "整个运行的只读页面，无需 Python，也无需联网。",
    },
  },
};

export const host = { english, chinese };
