/** A time axis on which the stretches in which nobody worked are shortened, so that they cannot flatten the rest. */

import type { Span } from "./spans";

/** All idle stretches together are drawn at most this long, beside a total of 1 for the work. */
const IDLE_SHARE = 1 / 3;

type Stretch = [from: number, to: number];
const length = ([from, to]: Stretch) => to - from;

export class Axis {
  /** The stretches that are drawn shorter than they were. */
  readonly shortened: Stretch[];
  /** The axis is straight between these times, which lie at these places from 0 to 1. */
  readonly #times: number[];
  readonly #places: number[];

  constructor(spans: readonly Span[]) {
    const start = spans.reduce((least, { from }) => Math.min(least, from), Infinity);
    const end = spans.reduce((most, { to }) => Math.max(most, to), start);
    const idle = idleStretches(spans, start, end);
    const work = idle.reduce((rest, stretch) => rest - length(stretch), end - start);
    const longest = work > 0 ? longestThatFits(idle.map(length), work * IDLE_SHARE) : Infinity;
    this.shortened = idle.filter((stretch) => length(stretch) > longest);
    this.#times = [start, ...this.shortened.flat(), end];
    let drawn = 0;
    const places = this.#times.map((time, index) => {
      const step = time - (this.#times[index - 1] ?? time);
      drawn += index % 2 === 0 ? Math.min(step, longest) : step;
      return drawn;
    });
    this.#places = places.map((place) => place / drawn);
  }

  placeOf(time: number): number {
    return interpolate(time, this.#times, this.#places);
  }

  /** In seconds since the start. */
  elapsedAt(place: number): number {
    return interpolate(place, this.#places, this.#times) - (this.#times[0] as number);
  }
}

/** To wait for a person, or in a pause, is idle too: it can last all night. */
function idleStretches(spans: readonly Span[], start: number, end: number): Stretch[] {
  const work = spans.filter(({ activity }) => activity !== "waiting" && activity !== "confirming");
  const idle: Stretch[] = [];
  let reached = start;
  for (const { from, to } of [...work.sort((a, b) => a.from - b.from), { from: end, to: end }]) {
    if (from > reached) idle.push([reached, from]);
    reached = Math.max(reached, to);
  }
  return idle;
}

/** The length to cut the longest stretches to, so that all of them fit in `room`. */
function longestThatFits(lengths: number[], room: number): number {
  let left = room;
  for (const [index, shortest] of lengths.sort((a, b) => a - b).entries()) {
    const share = left / (lengths.length - index);
    if (shortest > share) return share;
    left -= shortest;
  }
  return Infinity;
}

function interpolate(x: number, xs: readonly number[], ys: readonly number[]): number {
  let [low, high] = [0, xs.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((xs[middle] as number) <= x) low = middle;
    else high = middle;
  }
  const [x0, x1, y0, y1] = [xs[low], xs[high], ys[low], ys[high]] as [number, number, number, number];
  return x <= x0 ? y0 : x >= x1 ? y1 : y0 + ((x - x0) / (x1 - x0)) * (y1 - y0);
}
