"""Take images in the forms in which a notebook has them."""

import io
import os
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
    # Told by their classes' names, so that neither library need be installed.
    classes = {f"{cls.__module__}.{cls.__name__}" for cls in type(value).__mro__}
    out = io.BytesIO()
    if "PIL.Image.Image" in classes:
        if value.format == "JPEG" and value.mode in ("RGB", "L"):
            value.save(out, "JPEG", quality=95, exif=_orientation_only(value))
        else:
            (value if value.mode in ("1", "L", "LA", "P", "RGB", "RGBA") else value.convert("RGB")).save(
                out, "PNG"
            )
    elif classes & {"matplotlib.figure.Figure", "matplotlib.axes._axes.Axes"}:
        value.figure.savefig(out, format="png", bbox_inches="tight")
    else:
        return None
    return image_of(out.getvalue())


def _orientation_only(photo: Any) -> Any:
    """Keep a photo upright, without the rest of its EXIF data."""
    exif, orientation = photo.getexif(), 0x0112
    kept = type(exif)()
    kept[orientation] = exif.get(orientation, 1)
    return kept
