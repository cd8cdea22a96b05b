import { useMemo } from "preact/hooks";
import { labels } from "../../labels";
import { readable } from "../../markdown/json";
import { useSought } from "../search/sought";
import { ToolPart } from "./ToolPart";

/** Python indents arguments by two spaces, so only an argument's own name starts a line like this. */
const NAME = /,?\n {2}("(?:[^"\\]|\\.)*"): /;
/** Text would hide these, or let them reorder what is around them. */
const UNSEEN = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;
/** JSON is clipped as one text, so it stays cheap to draw however many there are. */
const MOST_PARTS = 20;

type Argument = [name: string, text: string, multiline: boolean];

/** JSON, unless an argument has several lines, as code does. Then each argument gets a part of its own. */
export function ToolArguments({ json, raw }: { json: string; raw: boolean }) {
  const split = useMemo(() => argumentsOf(json), [json]);
  const onlyInJson = useSought(json) === "source";
  if (raw || onlyInJson || split.length > MOST_PARTS || !split.some(([, , multiline]) => multiline))
    return <ToolPart title={labels.tool.arguments} text={json} raw={raw} />;
  // A page of code must not hide a short argument after it.
  const sorted = split.toSorted((one, other) => Number(one[2]) - Number(other[2]));
  return (
    <>
      {sorted.map(([name, text]) => (
        <ToolPart title={<span class="maa-code">{name}</span>} text={text} raw={false} />
      ))}
    </>
  );
}

/** Cuts the text, since parsing would round large integers. Broken JSON has no arguments. */
export function argumentsOf(json: string): Argument[] {
  if (!json.startsWith('{\n  "') || !json.endsWith("\n}") || !json.includes("\\n")) return [];
  const [, ...pieces] = json.slice(0, -2).split(NAME);
  try {
    JSON.parse(json);
    return pieces.flatMap((name, index) => (index % 2 ? [] : [argument(name, pieces[index + 1] as string)]));
  } catch {
    return [];
  }
}

function argument(name: string, written: string): Argument {
  const value: unknown = JSON.parse(written);
  const multiline = typeof value === "string" && value.includes("\n") && !UNSEEN.test(value);
  return [readable(name).slice(1, -1), multiline ? value : written.replaceAll("\n  ", "\n"), multiline];
}
