/** Words that many parts use. */

import { counted } from "./counted";

const english = {
  language: "en",
  close: "Close",
  save: "Save",
  cancel: "Cancel",
  everyone: "Everyone",
  showAll: (characters: number) => `Show all ${counted(characters, "character")}`,
  showEarlier: (count: number) => `${count.toLocaleString("en")} more above`,
  showLater: (count: number) => `${count.toLocaleString("en")} more below`,
  latest: "Latest",
};

const chinese: typeof english = {
  language: "zh",
  close: "关闭",
  save: "保存",
  cancel: "取消",
  everyone: "所有人",
  showAll: (characters) => `显示全部 ${characters} 个字符`,
  showEarlier: (count) => `上方还有 ${count} 项`,
  showLater: (count) => `下方还有 ${count} 项`,
  latest: "最新",
};

export const common = { english, chinese };
