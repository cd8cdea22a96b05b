import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { labels } from "../../labels";
import type { Found, Visit } from "../../store/search";
import { Button } from "../common/Button";
import { useView } from "../context";
import { useHighlights } from "./useHighlights";
import { searchOf, useSearch } from "./useSearch";

const words = labels.search;

/** Above the pane that a search led to: next, previous, and the way back. */
export function HitBar() {
  const view = useView();
  const [{ navigation }, search] = [view, searchOf(view)];
  const [visit, found] = [search.visit.value, search.found.value];
  if (!visit || !found || !navigation.enlarged.value || visit.row !== navigation.spotlight.value) return null;
  return <Steps visit={visit} found={found} />;
}

function Steps({ visit, found }: { visit: Visit; found: Found }) {
  const { navigation } = useView();
  const search = useSearch();
  const bar = useRef<HTMLDivElement>(null);
  /** Which of the row's occurrences is the current one. Going backwards, a row is entered at -1, its last. */
  const [chosen, choose] = useState(0);
  const count = useHighlights(bar, found.pattern, visit, chosen);
  const within = chosen < 0 ? count - 1 : chosen;
  const entries = search.entries(visit.list);
  const index = entries.findIndex(({ id }) => id === visit.id);
  const back = () => (navigation.tab.value = visit.list);

  function step(by: 1 | -1) {
    const staying = within + by >= 0 && within + by < count;
    choose(staying ? within + by : Math.min(by, 0));
    if (!staying) search.step(visit.list, by);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") back();
    else if (event.key === "Enter" && event.shiftKey) step(-1);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  // So that Enter goes on as it began in the search field.
  useLayoutEffect(() => (bar.current?.lastChild as HTMLElement | null)?.focus({ preventScroll: true }), []);

  return (
    <div ref={bar} class="maa-bar maa-hits" role="toolbar" aria-label={words.title} onKeyDown={onKeyDown}>
      <Button onClick={back}>{words.back}</Button>
      <mark class="maa-name">{found.filter.phrase}</mark>
      <span class="maa-quiet" aria-live="polite">
        {index < 0 ? words.count(entries.length) : words.place(index + 1, entries.length)}
        {count > 1 && ` · ${words.within(within + 1, count)}`}
      </span>
      <Button look="flat" icon="left" repeatable label={words.previous} onClick={() => step(-1)} />
      <Button look="flat" icon="right" repeatable label={words.next} onClick={() => step(1)} />
    </div>
  );
}
