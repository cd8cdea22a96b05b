import type { Axis } from "./axis";
import type { Activity, Span } from "./spans";

/** A lane has at most one bar for each column, however long the run. */
export const COLUMNS = 160;

export interface Bar {
  span: Span;
  column: number;
  width: number;
}

/** Each column shows the activity that filled most of it, and leads to the longest span of that activity. */
export function barsOf(spans: readonly Span[], axis: Axis): Bar[] {
  const columns: Map<Activity, { span: Span; filled: number }>[] = [];
  for (const span of spans) {
    const [from, to] = [axis.placeOf(span.from) * COLUMNS, axis.placeOf(span.to) * COLUMNS];
    const first = Math.min(Math.floor(from), COLUMNS - 1);
    for (let column = first; column === first || column < to; column++) {
      const shares = columns[column] ?? new Map();
      const share = shares.get(span.activity) ?? { span, filled: 0 };
      share.filled += Math.min(to, column + 1) - Math.max(from, column);
      if (span.to - span.from > share.span.to - share.span.from) share.span = span;
      columns[column] = shares.set(span.activity, share);
    }
  }
  const bars: Bar[] = [];
  columns.forEach((shares, column) => {
    const { span } = [...shares.values()].reduce((most, share) =>
      share.filled > most.filled ? share : most,
    );
    const last = bars.at(-1);
    if (last?.span === span) last.width = column + 1 - last.column;
    else bars.push({ span, column, width: 1 });
  });
  return bars;
}
