/** More than a row of a list can show, and not much more. */
const EXCERPT_LENGTH = 400;

/** The part of a text that starts with a word, up to `lead` characters before the phrase. Any cut is marked. */
export function excerptOf(text: string, pattern: RegExp | undefined, lead: number): string {
  const [match] = pattern ? text.matchAll(pattern) : [];
  const at = match?.index ?? 0;
  const start = at > 1.5 * lead ? at - lead + text.slice(at - lead, at).search(/\s/) + 1 : 0;
  const end = start + EXCERPT_LENGTH + (match?.[0].length ?? 0);
  const part = `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
  // A cut may fall inside an emoji.
  return part.replace(/\p{Cs}/gu, "").replace(/\s+/g, " ");
}

export function Marked({ text, pattern }: { text: string; pattern: RegExp | undefined }) {
  const pieces = pattern ? text.split(new RegExp(`(${pattern.source})`, "i")) : [text];
  return <>{pieces.map((piece, index) => (index % 2 ? <mark>{piece}</mark> : piece))}</>;
}
