const ARROWS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** In a row of controls with one stop for the Tab key: the one that this key leads to, if it is an arrow. */
export function neighbourByArrow({ key, target, currentTarget }: KeyboardEvent): HTMLElement | undefined {
  const by = ARROWS[key];
  const row = [...(currentTarget as Element).children] as HTMLElement[];
  return by === undefined ? undefined : row.at((row.indexOf(target as HTMLElement) + by) % row.length);
}
