import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { labels } from "../../labels";
import { Button } from "../common/Button";
import { Dialog } from "../common/Dialog";
import { useView } from "../context";

/** Sizes beyond the one that fits the window, as multiples of the image's own. */
const SCALES = [0.125, 0.25, 0.5, 1, 2, 4, 8];
const SMALLEST_STEP = 1.2;

/** The enlarged image. It lives outside the panes, whose rows may slide away while it is open. */
export function PictureDialog() {
  const { picture } = useView().navigation;
  if (picture.value === null) return null;
  const { name, url } = picture.value;
  return (
    <Dialog title={name} onClose={() => (picture.value = null)}>
      <Zoomable name={name} url={url} />
    </Dialog>
  );
}

interface Zoom {
  /** In pixels, from the first step on. With none, the image fits the window. */
  widths: number[];
  /** The point to bring to the middle, in fractions of the image. */
  x: number;
  y: number;
}

function Zoomable({ name, url }: { name: string; url: string }) {
  const [zoom, setZoom] = useState<Zoom>({ widths: [], x: 0, y: 0 });
  const frame = useRef<HTMLDivElement>(null);
  const image = useRef<HTMLImageElement>(null);
  const width = zoom.widths.at(-1);

  useLayoutEffect(() => {
    if (!frame.current) return;
    const { scrollWidth, scrollHeight, clientWidth, clientHeight } = frame.current;
    frame.current.scrollTo(zoom.x * scrollWidth - clientWidth / 2, zoom.y * scrollHeight - clientHeight / 2);
  }, [zoom]);

  /** The first step fills the window's width, or else reaches the image's own size. */
  function largerWidths(): number[] {
    const { naturalWidth = 0, clientWidth = 0 } = image.current ?? {};
    const least = Math.max(clientWidth * SMALLEST_STEP, Math.min(naturalWidth, window.innerWidth) / 2);
    const next = SCALES.map((scale) => scale * naturalWidth).find((width) => width > least);
    return next ? [...zoom.widths, next] : zoom.widths;
  }

  /** The first step starts at the top, where one starts to read. Later ones keep the middle. */
  function step(widths: number[]): void {
    if (!frame.current) return;
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = frame.current;
    const x = (scrollLeft + clientWidth / 2) / scrollWidth;
    setZoom({ widths, x, y: scrollTop > 0 ? (scrollTop + clientHeight / 2) / scrollHeight : 0 });
  }

  function toggleAt({ offsetX, offsetY }: MouseEvent): void {
    const { clientWidth = 1, clientHeight = 1 } = image.current ?? {};
    setZoom({ widths: width ? [] : largerWidths(), x: offsetX / clientWidth, y: offsetY / clientHeight });
  }

  const focusable = { role: "group", "aria-label": name, tabIndex: 0 } as const;
  return (
    <>
      <div ref={frame} class="maa-picture-frame" data-zoomed={width ? "" : undefined} {...focusable}>
        {/* biome-ignore lint/a11y/useKeyWithClickEvents: the buttons below do the same. */}
        <img
          ref={image}
          class="maa-picture"
          src={url}
          alt={name}
          style={{ width: width && `${width}px` }}
          onClick={toggleAt}
        />
      </div>
      <div class="maa-actions">
        <Button repeatable disabled={!width} onClick={() => step(zoom.widths.slice(0, -1))}>
          {labels.images.zoomOut}
        </Button>
        <Button repeatable onClick={() => step(largerWidths())}>
          {labels.images.zoomIn}
        </Button>
      </div>
    </>
  );
}
