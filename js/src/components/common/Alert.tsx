import type { ComponentChildren } from "preact";
import { labels } from "../../labels";
import { Button } from "./Button";

export function Alert({ onDismiss, children }: { onDismiss: () => void; children: ComponentChildren }) {
  return (
    <div class="maa-notice" data-tone="bad" role="alert">
      <p>{children}</p>
      <Button look="flat" icon="close" label={labels.notices.dismiss} onClick={onDismiss} />
    </div>
  );
}
