import { Dialog } from "../common/Dialog";
import { useView } from "../context";

/** The enlarged image. It lives outside the panes, whose rows may slide away while it is open. */
export function PictureDialog() {
  const { picture } = useView().navigation;
  if (picture.value === null) return null;
  const { name, url } = picture.value;
  return (
    <Dialog title={name} onClose={() => (picture.value = null)}>
      <img class="maa-picture" src={url} alt={name} />
    </Dialog>
  );
}
