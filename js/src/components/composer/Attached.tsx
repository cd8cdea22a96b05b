import { useRef } from "preact/hooks";
import { labels } from "../../labels";
import { IMAGE_TYPES } from "../../store/attachments";
import { Alert } from "../common/Alert";
import { Button } from "../common/Button";
import { Thumbnail } from "../common/Thumbnails";
import { useView } from "../context";

const words = labels.attachments;

/** The images that will go with the next instruction, and why any were left out. */
export function Attached() {
  const { attachments } = useView().room;
  const { images, problem } = attachments;
  return (
    <>
      {problem.value !== null && <Alert onDismiss={() => (problem.value = null)}>{problem.value}</Alert>}
      {images.value.length > 0 && (
        <ul class="maa-attached" aria-label={words.title}>
          {images.value.map((image) => (
            <li key={image}>
              <Thumbnail name={image.name} url={image.url} />
              <Button
                icon="close"
                label={words.remove(image.name)}
                onClick={() => attachments.remove(image)}
              />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

export function AttachButton() {
  const { attachments } = useView().room;
  const picker = useRef<HTMLInputElement>(null);

  function attach({ currentTarget }: { currentTarget: HTMLInputElement }) {
    attachments.add(Array.from(currentTarget.files ?? []));
    // Or picking the same file again would be no change.
    currentTarget.value = "";
  }

  return (
    <>
      <Button icon="image" label={words.add} hint={words.hint} onClick={() => picker.current?.click()} />
      <input ref={picker} type="file" accept={IMAGE_TYPES.join()} multiple hidden onChange={attach} />
    </>
  );
}
