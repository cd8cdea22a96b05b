"""Turn what a tool returns into what its model is told."""

import dataclasses
import sys
from typing import Any

from ..core.images import Image, check_count
from ..core.text import checked_text
from .attachments import as_image, figure_of, is_a

MOST_TABLE_CELLS = 5_000


def result_of(value: object) -> tuple[str, tuple[Image, ...]]:
    """Return the text and the images of a tool's return value, which may be a list that mixes both."""
    parts = _with_each_figure_once(value if isinstance(value, list | tuple) else [value])
    found = [as_image(part) for part in parts]
    if not any(found):
        return _result_text(value), ()
    _close_figures(parts)
    lines = (
        _result_text(part) if image is None else f"[Image {image.id}, shown after the results]"
        for part, image in zip(parts, found, strict=True)
    )
    return _result_text("\n".join(lines)), check_count(tuple(filter(None, found)))


def _with_each_figure_once(parts: list[Any] | tuple[Any, ...]) -> list[Any]:
    """`plt.plot` returns a line for each series, and `plt.subplots` a figure beside its axes."""
    figures = map(figure_of, parts)
    return list({figure or n: figure or parts[n] for n, figure in enumerate(figures)}.values())


def _close_figures(parts: list[Any]) -> None:
    """Or else pyplot's next plot is drawn over this one, and a notebook shows it under some other cell."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for figure in filter(figure_of, parts):
            pyplot.close(figure)


def _result_text(value: object) -> str:
    """Endpoints refuse an empty result."""
    import pydantic
    import pydantic_core

    if isinstance(value, dict | list | tuple | pydantic.BaseModel) or dataclasses.is_dataclass(value):
        value = pydantic_core.to_json(value, fallback=_for_json).decode()
    text = "" if value is None else checked_text(_text(value), "The tool ran, but its result")
    return text if text.strip() else "The tool returned nothing."


def _for_json(value: Any) -> Any:
    is_numpy = is_a(value, "numpy", "generic") or is_a(value, "numpy", "ndarray")
    if is_numpy and value.dtype.kind in "biuf" and value.itemsize <= 8 and value.size <= MOST_TABLE_CELLS:
        return value.tolist()
    return _text(value)


def _text(value: Any) -> str:
    """`str` fits a table to a screen: it leaves out rows and columns, and cuts long cells."""
    if not (is_a(value, "pandas", "DataFrame") or is_a(value, "pandas", "Series")):
        return str(value)
    if value.size <= MOST_TABLE_CELLS:
        is_series = value.ndim == 1  # whose own to_string still cuts long cells
        return str((value.to_frame() if is_series else value).to_string(header=not is_series))
    return f"{value}\n[Only a part is shown, as the table has over {MOST_TABLE_CELLS:,} cells. Ask for less.]"
