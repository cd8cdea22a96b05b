import { chinese } from "./chinese";
import { english } from "./english";

/** Every word that the app shows, in the browser's language. */
export const labels = /^zh\b/i.test(navigator.language) ? chinese : english;

export const formatCount = new Intl.NumberFormat("en", { notation: "compact" }).format;

const clock = new Intl.DateTimeFormat(labels.language, { timeStyle: "medium", hourCycle: "h23" });

export const formatTime = (secondsSinceEpoch: number) => clock.format(secondsSinceEpoch * 1000);
