import { useLayoutEffect, useRef } from "preact/hooks";
import { labels } from "../../labels";
import { useView } from "../context";
import { Icon } from "./Icon";

export function Thumbnails({ ids }: { ids: readonly string[] }) {
  if (ids.length === 0) return null;
  return (
    <div class="maa-thumbnails">
      {ids.map((id) => (
        <FetchedThumbnail id={id} />
      ))}
    </div>
  );
}

function FetchedThumbnail({ id }: { id: string }) {
  const { images } = useView().room;
  const holder = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) images.fetch(id);
    });
    if (holder.current) observer.observe(holder.current);
    return () => observer.disconnect();
  }, [images, id]);
  const url = images.source(id).value;
  return (
    <span ref={holder}>
      {url === null ? (
        <span class="maa-tag">{labels.images.refused}</span>
      ) : (
        <Thumbnail name={id} url={url} />
      )}
    </span>
  );
}

/** It has its height before its image comes, so that the pane does not jump. */
export function Thumbnail({ name, url }: { name: string; url: string | undefined }) {
  const { picture } = useView().navigation;
  return (
    <button
      type="button"
      class="maa-thumbnail"
      title={name}
      aria-label={labels.images.enlarge(name)}
      aria-disabled={!url}
      onClick={() => (picture.value = url ? { name, url } : null)}
    >
      {url ? <img src={url} alt={name} draggable={false} /> : <Icon name="image" />}
    </button>
  );
}
