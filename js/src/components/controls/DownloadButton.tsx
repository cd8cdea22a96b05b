import { useSignal } from "@preact/signals";
import { labels } from "../../labels";
import { Button } from "../common/Button";
import { Dialog } from "../common/Dialog";
import { useView } from "../context";

const FORMATS = ["log", "html"] as const;
const words = labels.download;

/** Offers the run that is shown, which may be a fork, as a log or as a page. */
export function DownloadButton() {
  const { room } = useView();
  const open = useSignal(false);
  const coming = room.downloading.value;
  return (
    <>
      <Button look="flat" icon="download" label={words.title} onClick={() => (open.value = true)} />
      {open.value && (
        <Dialog title={words.of(room.state.name.value)} onClose={() => (open.value = false)}>
          <div class="maa-downloads">
            {FORMATS.map((format) => (
              <>
                <Button icon="download" disabled={coming !== null} onClick={() => room.download(format)}>
                  {words.formats[format]}
                </Button>
                <p class="maa-quiet">{coming === format ? labels.connecting : words.about[format]}</p>
              </>
            ))}
          </div>
        </Dialog>
      )}
    </>
  );
}
