/** Which parts of a name may give way to an ellipsis, so that similar names still read differently. */

export type NamePart = [text: string, essential: boolean];

/** So many characters show even at a name's narrowest, and an ellipsis in place of fewer saves nothing. */
const FEW = 3;

const charactersOf = (name: string): string[] => name.match(/.\p{M}*/gsu) ?? [];
/** Whether two characters in a row belong to one word or one number. */
const continues = (pair: string) => /^(\d\d|[\p{Lu}\p{Ll}]\p{Ll}|\p{Lo}{2})$/u.test(pair);

/**
 * Wherever `name` parts from another name, the word at that place is essential. Among numbered reviewers of
 * several subjects, `literature_reviewer_biology_07` can so shrink to `l…bio…07`.
 */
export function partsOf(name: string, others: readonly string[]): NamePart[] {
  const own = charactersOf(name);
  const forks = new Set<number>();
  for (const other of others) {
    let [index, offset] = [0, 0];
    for (; index < own.length - 1 && other.startsWith(own[index] as string, offset); index++) {
      offset += (own[index] as string).length;
    }
    if (other !== name) forks.add(index);
  }
  if (Math.max(...forks) < FEW) return [[name, false]];

  const essential = own.map(() => false);
  for (const fork of forks) {
    if (fork < FEW) {
      // A part that gives way still shows its first character.
      essential.fill(true, 0, fork);
      continue;
    }
    let [start, end] = [fork, fork + 1];
    while (start > fork - FEW && continues(`${own[start - 1]}${own[start]}`)) start--;
    while (end < start + FEW && continues(`${own[end - 1]}${own[end]}`)) end++;
    essential.fill(true, start, end);
  }
  const parts: NamePart[] = [];
  for (let start = 0, end = 1; start < own.length; start = end++) {
    while (essential[end] === essential[start]) end++;
    const [text, kept] = [own.slice(start, end).join(""), essential[start] || end - start <= FEW];
    const last = parts.at(-1);
    if (kept && last?.[1]) last[0] += text;
    else parts.push([text, kept]);
  }
  return parts;
}
