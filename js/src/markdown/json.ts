/** JSON as a person reads it: 绿茶, where an encoder wrote `\u7eff\u8336`. */

/** Only the start counts, so that JSON lines, and JSON that is broken or cut short, count too. */
const JSON_START = /^\s*(?:\{\s*"|\[[\s[\d.,-]*[{"]|"(?:[{[]|.*"\s*$))/;
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"?/g;
/** A string that holds JSON in turn, whose backslashes are therefore doubled. */
const HOLDS_JSON = /^"[{[](?:[{[ ]|\\n)*\\"/;
const BACKSLASHES = /(\\+)(?:u(d[89ab][\da-f]{2})\\{1,2}u([\da-f]{4})|u([\da-f]{4}))?/gi;
/** Any other character is clearer as its escape: it is invisible, reorders text or has a meaning in JSON. */
const LEGIBLE = /^(?!\p{ASCII}|\p{Default_Ignorable_Code_Point})[\p{L}\p{M}\p{N}\p{P}\p{S}\u3000]$/u;

export const looksLikeJson = (text: string) => JSON_START.test(text);

/** The same JSON, with its legible characters unescaped. Any other text stays as it is. */
export function readable(text: string): string {
  return text.includes("\\u") && looksLikeJson(text) ? text.replace(STRING, readableString) : text;
}

function readableString(literal: string): string {
  const holdsJson = HOLDS_JSON.test(literal);
  return literal.replace(BACKSLASHES, (written, slashes: string, high, low, single) => {
    const units: string[] = single ? [single] : high ? [high, low] : [];
    const character = String.fromCharCode(...units.map((unit) => Number.parseInt(unit, 16)));
    const own = slashes.length % 2 || (holdsJson ? slashes.length % 4 : 0);
    return own > 0 && LEGIBLE.test(character) ? slashes.slice(own) + character : written;
  });
}
