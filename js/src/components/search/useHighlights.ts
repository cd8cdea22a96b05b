/** Paints a phrase in the pane's marked row. CSS highlights leave the row's elements as they are. */

import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { FOLLOW_DISTANCE } from "../common/useScrollWindow";
import { useView } from "../context";
import { rangesOf } from "./ranges";
import { soughtIn } from "./sought";

/** In pixels. The Latest button floats over a feed's last lines. */
const CLEARANCE = 40;
const READERS_EVENTS = ["wheel", "pointerdown", "keydown", "click"];

/** `visit` is new with each step to a row. Returns how many occurrences the row shows. */
export function useHighlights(
  bar: RefObject<HTMLElement | null>,
  pattern: RegExp,
  visit: object,
  current: number,
) {
  const sought = soughtIn(useView().navigation);
  const [count, setCount] = useState(0);

  useLayoutEffect(() => {
    sought.value = { pattern, inSource: false };
    return () => {
      sought.value = null;
    };
  }, [sought, pattern, visit]);

  // A later clean-up would let the last hit's observer paint the new row, and then erase that for a frame.
  useLayoutEffect(() => {
    const stage = bar.current?.parentElement as HTMLElement;
    let erasers: (() => void)[] = [];
    let row: Element | null = null;
    let range: Range | undefined;
    let readerMoved = false;
    const erase = () => erasers.map((eraser) => eraser());
    const letGo = () => (readerMoved = true);

    function repaint() {
      row = stage.querySelector("[data-spotlight]");
      const ranges = row ? rangesOf(row, pattern) : [];
      range = ranges.at(current);
      erase();
      erasers = [paint("maa-hit", ranges), paint("maa-current-hit", range ? [range] : [])];
      setCount(ranges.length);
      if (row && ranges.length === 0 && !sought.value?.inSource) sought.value = { pattern, inSource: true };
    }

    // Formulas and code are drawn late, and a reply folds its reasoning when it ends. Both move the hit.
    function update(changes: MutationRecord[]) {
      if (!row?.isConnected || changes.some(({ target }) => row?.contains(target))) repaint();
      if (range && !readerMoved) reveal(range);
    }

    const observer = new MutationObserver(update);
    observer.observe(stage, { childList: true, characterData: true, subtree: true });
    for (const type of READERS_EVENTS) stage.addEventListener(type, letGo, { capture: true, passive: true });
    // By then the feed has scrolled to the row.
    const frame = requestAnimationFrame(() => update([]));
    return () => {
      cancelAnimationFrame(frame);
      observer.disconnect();
      for (const type of READERS_EVENTS) stage.removeEventListener(type, letGo, true);
      erase();
    };
  }, [sought, pattern, visit, current]);

  return count;
}

/** All the views of a page share a highlight of each name. Browsers from before mid-2025 may have none. */
function paint(name: string, ranges: Range[]): () => void {
  const highlight = CSS.highlights && (CSS.highlights.get(name) ?? new Highlight());
  CSS.highlights?.set(name, highlight);
  for (const range of ranges) highlight?.add(range);
  return () => ranges.map((range) => highlight?.delete(range));
}

/** Unfolds and scrolls what lies around a range, up to its feed. `scrollIntoView` would move the notebook too. */
function reveal(range: Range): void {
  const around: HTMLElement[] = [];
  for (
    let box = range.startContainer.parentElement;
    box && !box.matches(".maa-feed");
    box = box.parentElement
  ) {
    if (box instanceof HTMLDetailsElement) box.open = true;
    around.push(box);
  }
  for (const box of around) {
    const [hit, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (hit.left < frame.left || hit.right > frame.right) box.scrollLeft += hit.left - frame.left - CLEARANCE;
    if (hit.top >= frame.top && hit.bottom <= frame.top + box.clientHeight - CLEARANCE) continue;
    // At its very end a feed would follow the stream again, and carry the hit away.
    const furthest = box.scrollHeight - box.clientHeight - FOLLOW_DISTANCE - 1;
    box.scrollTop = Math.min(furthest, box.scrollTop + hit.top - frame.top - frame.height / 3);
  }
}
