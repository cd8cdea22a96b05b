import { labels } from "../../labels";
import { useView } from "../context";
import { Button } from "./Button";

export function RefusalNotice() {
  const { refusal } = useView().room;
  if (refusal.value === null) return null;
  const { command, message } = refusal.value;
  return (
    <div class="maa-notice" data-tone="bad" role="alert">
      <p>
        <strong>{labels.notices.refused[command] ?? labels.notices.refusedOther}</strong> {message}
      </p>
      <Button
        look="flat"
        icon="close"
        label={labels.notices.dismiss}
        onClick={() => (refusal.value = null)}
      />
    </div>
  );
}
