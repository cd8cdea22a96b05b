import { useComputed, useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { labels } from "../../labels";
import { AgentSelect } from "../common/AgentSelect";
import { Button } from "../common/Button";
import { TextArea } from "../common/TextArea";
import { useView } from "../context";
import { AttachButton } from "./Attached";
import { attachPasted } from "./fileEvents";

/** Safari ends a composition before its Enter arrives, and marks that Enter only with this key code. */
const IME_KEY_CODE = 229;

export function Composer() {
  const { room } = useView();
  const recipient = useSignal<string | null>(null);
  const selected = room.state.selected.value;
  const text = room.drafts.get("instruction") ?? "";
  useLayoutEffect(() => {
    // Going back to the grid must not turn a half-written instruction for one agent into a broadcast.
    const blank = text === "" && room.attachments.images.value.length === 0;
    if (selected !== null || blank) recipient.value = selected;
  }, [selected]);
  const onlyCoded = useComputed(() => {
    const reached = room.state.agents.value.filter(({ name }) => [null, name].includes(recipient.value));
    return reached.length > 0 && reached.every(({ coded }) => coded);
  }).value;
  const ready = room.live.value && room.canInstruct;
  const send = () => room.instruct(recipient.value);

  function sendOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === IME_KEY_CODE)
      return;
    event.preventDefault();
    if (room.live.value) send();
  }

  return (
    <div class="maa-composer">
      {room.outbox.value.length > 0 && (
        <span class="maa-outbox" title={room.outbox.value.map(({ content }) => content).join("\n\n")}>
          {labels.connecting}
        </span>
      )}
      <AgentSelect
        label={labels.composer.recipient}
        nobody={labels.everyone}
        value={recipient.value}
        onChange={(agent) => (recipient.value = agent)}
      />
      <TextArea
        label={labels.composer.message}
        placeholder={onlyCoded ? labels.composer.onlyCoded : labels.composer.placeholder}
        value={text}
        onInput={(typed) => room.drafts.set("instruction", typed)}
        onKeyDown={sendOnEnter}
        onPaste={(event) => attachPasted(event, room.attachments)}
      />
      <AttachButton />
      <Button look="primary" disabled={!ready} onClick={send}>
        {labels.composer.send}
      </Button>
    </div>
  );
}
