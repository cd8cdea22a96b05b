/** Where the graph's agents stand: a star around its hub, a pipeline in rows, and any other on a ring. */

import type { Link } from "./network";

export const NODE_HEIGHT = 24;
const WIDEST_NODE = 180;
const MARGIN = 10;
/** The least length of an arrow between two neighbours in a row. */
const ROW_GAP = 56;
const ROOMY_RING = 6;

export interface Size {
  width: number;
  height: number;
}

/** `x` and `y` are its centre. */
export interface Box {
  x: number;
  y: number;
  width: number;
}

export function layOut(names: readonly string[], links: readonly Link[], size: Size): Map<string, Box> {
  const order = alongLinks(names, links);
  const index = (name: string) => order.indexOf(name);
  const isChain =
    links.length === names.length - 1 && links.every(({ from, to }) => index(to) === index(from) + 1);
  if (isChain) return inRows(order, size);
  const isHub = (name: string) => links.every(({ from, to }) => from === name || to === name);
  const hub = names.length > 2 && links.length > 0 ? names.find(isHub) : undefined;
  if (hub === undefined) return onRing(order, size);
  const spokes = names.filter((name) => name !== hub);
  return onRing(spokes, size).set(hub, box(hub, size.width / 2, size.height / 2, size.width / 5));
}

/** Starts where no link leads in and follows the links, so that those of a ring or a chain never cross. */
function alongLinks(names: readonly string[], links: readonly Link[]): string[] {
  const order = new Set<string>();
  function visit(name: string) {
    if (order.has(name)) return;
    order.add(name);
    for (const { from, to, allowed } of links) if (allowed && from === name) visit(to);
  }
  const sources = names.filter((name) => !links.some(({ to }) => to === name));
  for (const name of [...sources, ...names]) visit(name);
  return [...order];
}

/** Every other row runs backwards, so that the chain turns at the edge. */
function inRows(names: readonly string[], { width, height }: Size): Map<string, Box> {
  const fitting = Math.floor(width / (Math.max(...names.map(widthOf)) + ROW_GAP));
  const columns = Math.min(names.length, Math.max(2, fitting));
  const rows = Math.ceil(names.length / columns);
  return new Map(
    names.map((name, index) => {
      const row = Math.floor(index / columns);
      const column = row % 2 ? columns - 1 - (index % columns) : index % columns;
      const x = ((column + 0.5) * width) / columns;
      return [name, box(name, x, ((row + 0.5) * height) / rows, width / columns - ROW_GAP)];
    }),
  );
}

/** The angle of a place that is some share of the way round a ring. */
const evenlyTurned = (share: number) => 2 * Math.PI * share;
/** Names are wide and low, so on a full ring they need even steps in height. */
const evenlyHigh = (share: number) => (share > 0.5 ? -1 : 1) * Math.acos(Math.abs(4 * share - 2) - 1);

function onRing(names: readonly string[], { width, height }: Size): Map<string, Box> {
  const widest = Math.min(width / 3.5, Math.max(...names.map(widthOf)));
  const radiusY = (height - NODE_HEIGHT) / 2 - MARGIN;
  const radiusX = Math.min((width - widest) / 2 - MARGIN, 2.2 * radiusY);
  const start = names.length === 2 ? -Math.PI / 2 : 0;
  const places = names.map((name, index) => {
    const angle = start + (names.length > ROOMY_RING ? evenlyHigh : evenlyTurned)(index / names.length);
    return { name, x: width / 2 + radiusX * Math.sin(angle), y: height / 2 - radiusY * Math.cos(angle) };
  });
  return new Map(
    places.map(({ name, x, y }) => {
      // Those at one height share the room between them.
      const beside = places.filter((other) => other.name !== name && Math.abs(other.y - y) < NODE_HEIGHT);
      return [name, box(name, x, y, Math.min(widest, ...beside.map((other) => Math.abs(other.x - x) - 2)))];
    }),
  );
}

const box = (name: string, x: number, y: number, room: number): Box => ({
  x,
  y,
  width: Math.min(room, widthOf(name)),
});

/** An estimate, in which East Asian characters are wide. A name that does not fit gets an ellipsis. */
function widthOf(name: string): number {
  const text = [...name].reduce((sum, character) => sum + (character > "\u2e7f" ? 14 : 8), 0);
  return Math.min(WIDEST_NODE, text + 36);
}
