import { type Signal, useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/**
 * Returns a switch that makes the app fill the browser's window, until Escape. The app becomes a popover,
 * since a notebook confines whatever else is positioned inside it.
 */
export function useFullWindow(root: RefObject<HTMLElement | null>): Signal<boolean> {
  const full = useSignal(false);
  useLayoutEffect(() => {
    const element = root.current;
    const place = element?.parentElement;
    if (!full.value || !element || !place) return;
    const leaveOnEscape = ({ key, isComposing }: KeyboardEvent) => {
      if (key === "Escape" && !isComposing && !element.querySelector("dialog[open]")) full.value = false;
    };
    // The notebook behind keeps its length, and so its scroll position.
    place.style.minHeight = `${element.offsetHeight}px`;
    element.popover = "manual";
    element.showPopover();
    element.addEventListener("keydown", leaveOnEscape);
    return () => {
      element.removeEventListener("keydown", leaveOnEscape);
      element.popover = null;
      place.style.minHeight = "";
    };
  }, [full.value]);
  return full;
}
