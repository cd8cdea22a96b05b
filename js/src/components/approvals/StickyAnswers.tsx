import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { labels } from "../../labels";

/** A card's buttons stay in sight while its fields scroll, and say so when they cover some of them. */
export function StickyAnswers({ children }: { children: ComponentChildren }) {
  const end = useRef<HTMLDivElement>(null);
  const [covering, setCovering] = useState(false);
  useLayoutEffect(() => {
    if (!end.current) return;
    const observer = new IntersectionObserver((entries) => setCovering(!entries.at(-1)?.isIntersecting), {
      root: end.current.closest(".maa-dock"),
      rootMargin: "8px",
    });
    observer.observe(end.current);
    return () => observer.disconnect();
  }, []);
  return (
    <>
      <div class="maa-answers">
        {covering && <span class="maa-more">{labels.confirmation.more}</span>}
        {children}
      </div>
      <div ref={end} class="maa-card-end" />
    </>
  );
}
