"""Leave out of a request what its endpoint has refused, and what an agent can go on without."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.frozen import Json
from ..core.history import text_of
from ..core.replies import SEND_MESSAGE, LeftOut
from .quirks import Quirk, Quirks, image_in

_IN_PLACE_OF_AN_IMAGE = {
    "type": "text",
    "text": "[An image is left out here, because it cannot be shown to you.]",
}


class Accepted(NamedTuple):
    messages: Sequence[Json]
    tools: Sequence[Json]
    left_out: tuple[LeftOut, ...] = ()


def without_refused(messages: Sequence[Json], tools: Sequence[Json], quirks: Quirks) -> Accepted:
    if not quirks:
        return Accepted(messages, tools)
    left_out: list[LeftOut] = []
    # An agent without its own tools would only pretend to do its job.
    if Quirk.NO_TOOLS in quirks and [tool["function"]["name"] for tool in tools] == [SEND_MESSAGE]:
        tools = ()
        left_out.append("tools")
    kept = [_without_images(m, quirks) if isinstance(m.get("content"), list) else m for m in messages]
    if kept != list(messages):
        left_out.append("images")
    return Accepted(kept, tools, tuple(left_out))


def _without_images(message: Json, quirks: Quirks) -> Json:
    def is_refused(part: Json) -> bool:
        return (image := image_in(part)) is not None and (Quirk.NO_IMAGES in quirks or image in quirks)

    if not any(map(is_refused, message["content"])):
        return message
    parts = [_IN_PLACE_OF_AN_IMAGE if is_refused(part) else part for part in message["content"]]
    # A model for text alone may not take a list of parts either.
    is_text = all("text" in part for part in parts)
    return {**message, "content": text_of({"content": parts}) if is_text else parts}
