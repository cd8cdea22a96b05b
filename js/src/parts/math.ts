/** TeX as MathML. */

import temml from "temml";

export function typeset(tex: string, into: HTMLElement, display: boolean): void {
  temml.render(tex, into, { displayMode: display, throwOnError: true });
}
