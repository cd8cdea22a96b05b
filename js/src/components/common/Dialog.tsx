import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { labels } from "../../labels";
import { Button } from "./Button";
import { RefusalNotice } from "./RefusalNotice";

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** A native modal dialog, which traps the focus, closes on Escape and gives the focus back. */
export function Dialog({ title, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class="maa-dialog" aria-label={title} onClose={onClose}>
      <div class="maa-bar">
        <span class="maa-name">{title}</span>
        <Button look="flat" icon="close" label={labels.close} onClick={() => dialog.current?.close()} />
      </div>
      <RefusalNotice />
      <div class="maa-sheet">{children}</div>
    </dialog>
  );
}
