import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { labels } from "../../labels";
import { Button } from "./Button";

interface Props<Row> {
  rows: readonly Row[];
  page: number;
  /** How many to show at first, if that is more than a page. */
  atFirst?: number;
  children: (row: Row) => ComponentChildren;
}

/** The first rows of a list, and a button that adds a page more. */
export function ShowMore<Row>({ rows, page, atFirst = 0, children }: Props<Row>) {
  const [shown, setShown] = useState(Math.max(page, atFirst));
  return (
    <>
      {rows.slice(0, shown).map(children)}
      {rows.length > shown && (
        <Button look="flat" repeatable onClick={() => setShown(shown + page)}>
          {labels.showLater(rows.length - shown)}
        </Button>
      )}
    </>
  );
}
