/** Paste and drop. Each handler keeps its event from the notebook, which has its own use for files. */

import type { Attachments } from "../../store/attachments";

export function attachPasted(event: ClipboardEvent, attachments: Attachments): void {
  if (!event.clipboardData?.files.length) return;
  event.stopPropagation();
  const { files, types } = event.clipboardData;
  // An office program offers a picture of the text that was copied, beside the text.
  if (types.includes("text/plain") && types.includes("text/html")) return;
  attachments.add(Array.from(files));
}

/** For the whole app, because a file dropped just beside the composer would make the browser open it. */
export function dropHandlers(attachments: Attachments) {
  const withFiles = (act: (transfer: DataTransfer) => void) => (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    act(event.dataTransfer);
  };
  const accept = withFiles((transfer) => (transfer.dropEffect = "copy"));
  return {
    onDragEnter: accept,
    onDragOver: accept,
    onDrop: withFiles(({ files }) => attachments.add(Array.from(files))),
  };
}
