"""Write a pandas table with every digit, whatever pandas' display options are."""

from collections.abc import Callable
from typing import Any

from ..core.text import LONGEST_TEXT

MOST_CELLS = 5_000
_ROWS_SHOWN, _COLUMNS_SHOWN = 10, 20  # of a table with more cells than that

CellText = Callable[[Any], str]


def abridged_note(what: str) -> str:
    return f"[Only a part is shown, as {what} has over {MOST_CELLS:,} cells. Ask for less.]"


def table_text(table: Any, cell_text: CellText) -> str:
    """Return a DataFrame or a Series in aligned columns. `str` would round it and fit it to a screen."""
    has_header = table.ndim == 2
    frame = table if has_header else table.to_frame()
    rows, columns = frame.shape
    if frame.size > MOST_CELLS:
        edges = _exact(frame.iloc[_ends(rows, _ROWS_SHOWN), _ends(columns, _COLUMNS_SHOWN)], cell_text)
        text = edges.to_string(header=has_header, max_rows=_ROWS_SHOWN, max_cols=_COLUMNS_SHOWN)
        return f"{text}\n\n[{rows} rows x {columns} columns]\n{abridged_note('the table')}"
    exact = _exact(frame, cell_text)
    # One long cell pads every row to its width.
    if (
        rows * sum(max(map(len, map(str, cells)), default=0) for _, cells in exact.items())
        > LONGEST_TEXT // 10
    ):
        return str(exact.to_csv(header=has_header, lineterminator="\n"))
    return str(exact.to_string(header=has_header))


def _ends(length: int, shown: int) -> list[int]:
    """Keep a little more than is shown, so that pandas marks the gap."""
    half = shown // 2 + 1
    return list(range(length)) if length <= 2 * half else [*range(half), *range(length - half, length)]


def _exact(frame: Any, cell_text: CellText) -> Any:
    import pandas as pd

    columns = {number: _texts(cells, cell_text) for number, (_, cells) in enumerate(frame.items())}
    exact = pd.DataFrame(columns, index=range(len(frame)))
    exact.index, exact.columns = _labels(frame.index, cell_text), _labels(frame.columns, cell_text)
    return exact


def _labels(index: Any, cell_text: CellText) -> Any:
    import pandas as pd

    levels = [_texts(index.get_level_values(level), cell_text) for level in range(index.nlevels)]
    if index.nlevels == 1:
        return pd.Index(levels[0], name=index.name)
    return pd.MultiIndex.from_arrays(levels, names=index.names)


def _texts(cells: Any, cell_text: CellText) -> Any:
    if cells.dtype.kind in "Mm":
        return cells.array  # pandas writes times in full, and a date without its midnight.
    values = list(cells.array)
    # One missing value makes pandas keep a column of ids or counts as floats.
    if cells.dtype.kind == "f" and cells.hasnans and all(map(_is_whole, cells.dropna())):
        values = [
            value if missing else int(value) for value, missing in zip(values, cells.isna(), strict=True)
        ]
    return ["NaN" if isinstance(value, float) and value != value else cell_text(value) for value in values]


def _is_whole(number: float) -> bool:
    return float(number).is_integer() and abs(number) <= 2**53
