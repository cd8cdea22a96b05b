"""Take images in the forms in which a notebook has them."""

import io
import os
import sys
from pathlib import Path
from typing import Any

from ..core.errors import DefinitionError, UsageError
from ..core.images import Image, check_count, check_size, format_of, image_of

_KINDS = "a path, bytes, a PIL image or a matplotlib figure"


def attached(items: Any) -> tuple[Image, ...]:
    """Return the images of an `attachments` argument, which may be one item or a list."""
    items = items if isinstance(items, list | tuple) else [items]
    return tuple(map(_attached, check_count(tuple(items))))


def _attached(item: object) -> Image:
    if isinstance(item, str | os.PathLike):
        return _read(item)
    if isinstance(item, bytes | bytearray | memoryview):
        return image_of(bytes(item), "An attachment")
    if (image := as_image(item)) is None:
        raise DefinitionError(f"An attachment is {_KINDS}, not {type(item).__name__}.")
    return image


def _read(name: str | os.PathLike[str]) -> Image:
    path = Path(name).expanduser()
    try:
        if path.is_file():
            check_size(path.stat().st_size, path.name)
            return image_of(path.read_bytes(), path.name)
        problem = "there is no such file"
    except OSError as error:
        problem = str(error.strerror)
    raise UsageError(f"Cannot attach {str(name)[:200]!r}: {problem}. An attachment is {_KINDS}.")


def as_image(value: Any) -> Image | None:
    """Return `value` as an image if it is one. A string or a path is not: a tool's text opens no file."""
    if isinstance(value, str | int | float | dict | None):
        return None
    if isinstance(value, Image):
        return value
    if isinstance(value, bytes):
        return image_of(value) if format_of(value) else None
    out = io.BytesIO()
    if is_a(value, "PIL.Image", "Image"):
        if value.format == "JPEG" and value.mode in ("RGB", "L"):
            value.save(out, "JPEG", quality=95, exif=_orientation_only(value))
        else:
            (value if value.mode in ("1", "L", "LA", "P", "RGB", "RGBA") else value.convert("RGB")).save(
                out, "PNG"
            )
    elif figure := figure_of(value):
        figure.savefig(out, format="png", bbox_inches="tight")
    else:
        return None
    return image_of(out.getvalue())


def figure_of(value: Any) -> Any:
    """Return the figure of what a plotting call returns: a figure, axes, a line or an array of axes."""
    if is_a(value, "numpy", "ndarray") and value.size:
        value = value.flat[0]
    figure = value.figure if is_a(value, "matplotlib.artist", "Artist") else None
    return figure and figure.figure  # of a subfigure, the whole


def is_a(value: object, module: str, name: str) -> bool:
    """`isinstance`, for a library that need not be installed or loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _orientation_only(photo: Any) -> Any:
    """Keep a photo upright, without the rest of its EXIF data."""
    exif, orientation = photo.getexif(), 0x0112
    kept = type(exif)()
    kept[orientation] = exif.get(orientation, 1)
    return kept
