import { render } from "preact";
import { App } from "../components/App";
import { Button } from "../components/common/Button";
import { labels } from "../labels";
import type { Family } from "../store/family";
import { passOnPageShortcut } from "./shortcuts";

/** Shows a room in a corner of the page. Returns a function that removes it. */
export function openDock(family: Family, onClose: () => void): () => void {
  const element = document.body.appendChild(document.createElement("div"));
  render(<Dock family={family} onClose={onClose} />, element);
  return () => {
    render(null, element);
    element.remove();
    family.disconnect();
  };
}

function Dock({ family, onClose }: { family: Family; onClose: () => void }) {
  const { room } = family.origin;
  if (!room.live.value) return null; // A room whose kernel is gone needs nobody.
  const title = labels.dock.title(room.state.name.value);
  // Closing would leave no way to answer. It can still be folded away.
  const needed = room.connected && room.state.confirmations.value.length > 0;
  return (
    <aside class="maa-dock-window" lang={labels.language} aria-label={title} onKeyDown={passOnPageShortcut}>
      <details open>
        <summary>{title}</summary>
        <App family={family} />
      </details>
      {!needed && (
        <Button look="flat" label={labels.close} onClick={onClose}>
          ×
        </Button>
      )}
    </aside>
  );
}
