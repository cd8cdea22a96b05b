/** Words about the connection to Python, and the page around the app. */

const english = {
  connecting: "Waiting for Python…",
  disconnected: "The connection to Python is gone. If the kernel restarted, run the cells again.",
};

const chinese: typeof english = {
  connecting: "正在等待 Python…",
  disconnected: "与 Python 的连接已断开。如果内核已重启，请重新运行单元格。",
};

export const host = { english, chinese };
