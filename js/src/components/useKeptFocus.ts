import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/**
 * Many buttons vanish once they are used. The focus then goes to the nearest focusable element that
 * held the button, so that a keyboard user keeps their place and no key falls through to the notebook.
 */
export function useKeptFocus(): RefObject<HTMLDivElement | null> {
  const root = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = root.current;
    if (!element) return;
    let path: Element[] = [];
    const remember = (event: Event) => {
      path = event.composedPath().filter((node) => node instanceof Element);
    };
    const observer = new MutationObserver(() => {
      if (path[0]?.isConnected !== false) return;
      const holder = path.find((node) => node.isConnected)?.closest<HTMLElement>("[tabindex], dialog");
      path = [];
      if (document.activeElement === document.body) holder?.focus({ preventScroll: true });
    });
    element.addEventListener("focusin", remember);
    observer.observe(element, { childList: true, subtree: true });
    return () => {
      element.removeEventListener("focusin", remember);
      observer.disconnect();
    };
  }, []);
  return root;
}
