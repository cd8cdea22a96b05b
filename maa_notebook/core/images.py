"""Images, each of which exists once however many agents see it."""

import base64
import hashlib
import weakref
from dataclasses import dataclass

from .errors import UsageError

LARGEST_IMAGE = 20_000_000  # bytes, which is OpenAI's limit too
MOST_IMAGES = 20  # in one message or result
_MAGIC = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}


@dataclass(frozen=True, repr=False)
class Image:
    id: str  # from its content, and short enough for a model to repeat
    url: str  # a data URL

    @property
    def data(self) -> bytes:
        return base64.b64decode(self.url.partition(",")[2])

    def __repr__(self) -> str:
        return f"<Image {self.id}>"

    def _repr_html_(self) -> str:
        return f'<img src="{image_of(self.data).url}" style="max-height:240px">'


_known: "weakref.WeakValueDictionary[str, Image]" = weakref.WeakValueDictionary()


def format_of(data: bytes) -> str | None:
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "webp"
    return next((name for magic, name in _MAGIC.items() if data.startswith(magic)), None)


def check_size(size: int, what: str) -> None:
    if size > LARGEST_IMAGE:
        raise UsageError(f"{what} has {size:,} bytes, and the limit is {LARGEST_IMAGE:,}. Scale it down.")


def image_of(data: bytes, what: str = "The image") -> Image:
    check_size(len(data), what)
    if (kind := format_of(data)) is None:
        raise UsageError(f"{what} is not a PNG, JPEG, GIF or WebP image. Convert it to one of those.")
    name = f"img-{hashlib.sha256(data).hexdigest()[:12]}"
    image = _known.get(name)
    if image is None:
        image = _known[name] = Image(name, f"data:image/{kind};base64,{base64.b64encode(data).decode()}")
    return image


def check_count(images: tuple[Image, ...]) -> tuple[Image, ...]:
    if len(images) > MOST_IMAGES:
        raise UsageError(f"That is {len(images)} images, and the limit is {MOST_IMAGES}. Send them in parts.")
    return images
