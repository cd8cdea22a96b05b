import type { DownloadedFile } from "../protocol";

/** Long enough for a person to choose a folder, in a browser that asks before it reads the file. */
const KEEP_MS = 60_000;

/** Hands a file to the browser's downloads. */
export function download({ name, text }: DownloadedFile): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}
