/** Syntax colours, for the languages that models write most. */

import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import r from "highlight.js/lib/languages/r";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";

const lowlight = createLowlight({
  ...{ bash, c, cpp, csharp, css, diff, go, ini, java },
  ...{ javascript, json, python, r, rust, sql, typescript, xml, yaml },
});
lowlight.registerAlias({ bash: ["shell", "console"], python: ["python3"] });

/** Some grammars take quadratic time, so long code is read in pieces, which end between functions if they can. */
const PIECE = /.{1,4000}(?:$|\n\n(?=\S))|.{1,4000}\n|.{4000}/gs;

export type CodeNode = ReturnType<typeof lowlight.highlight>["children"][number];

/** Returns null for a language that it does not know. */
export function highlight(code: string, language: string): CodeNode[] | null {
  if (!lowlight.registered(language)) return null;
  return (code.match(PIECE) ?? []).flatMap((piece) => lowlight.highlight(language, piece).children);
}
