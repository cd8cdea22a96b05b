/** Lets the parts of a pane's row uncover the phrase that a search led to. */

import { signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Navigation } from "../../store/navigation";
import { oncePer } from "../../store/oncePer";
import { formWith } from "../../store/phrase";
import { ViewContext } from "../context";

export const InSpotlight = createContext(false);

/** `inSource` says that the row as it is drawn lacks the phrase, which is then in a formula or a link, say. */
export const soughtIn = oncePer((_: Navigation) =>
  signal<{ pattern: RegExp; inSource: boolean } | null>(null),
);

/** Null, unless a search led to this row and `text` has its phrase. Then nothing of `text` should be clipped. */
export function useSought(text: string): "shown" | "source" | null {
  const view = useContext(ViewContext);
  const sought = useContext(InSpotlight) && view && soughtIn(view.navigation).value;
  if (!sought || !formWith(sought.pattern, text)) return null;
  return sought.inSource ? "source" : "shown";
}
