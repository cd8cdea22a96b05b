/** What the page says around the app, in the browser's language. */

const english = {
  language: "en",
  lost: "Python cannot be reached. Trying again…",
  needsToken: "This console needs its token",
  whereItIs: "Paste web.token, or the address that run() printed. In a notebook, web.open() opens this page.",
  wrongToken: "That token was refused. A console that is made again has a new one.",
  token: "Token",
  connect: "Connect",
};

const chinese: typeof english = {
  language: "zh",
  lost: "无法连接到 Python，正在重试…",
  needsToken: "此控制台需要令牌",
  whereItIs: "请粘贴 web.token 或 run() 打印的地址。在笔记本中，web.open() 可直接打开此页面。",
  wrongToken: "令牌被拒绝。重新创建的控制台会使用新的令牌。",
  token: "令牌",
  connect: "连接",
};

export const words = /^zh\b/i.test(navigator.language) ? chinese : english;
