"""What travels on the bus, and how a model reads it."""

import json
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from .errors import UsageError
from .frozen import FrozenDict, Json, snapshot
from .names import checked_name
from .spelling import Strict, spelled
from .text import checked_text, clip, html_table


@spelled
@dataclass(frozen=True, repr=False)
class Message(Strict):
    """Mail. `recipient=None` is a broadcast, and `role="user"` an instruction from outside.

    The bus fills in `id`, `time`, `parent` (the id of the message that led to this one) and `depth`.
    """

    sender: str
    content: str
    recipient: str | None = None
    role: Literal["user", "assistant"] = "assistant"
    topic: str | None = None
    payload: Any = None
    _: KW_ONLY
    id: int = 0
    time: float = 0.0
    parent: int | None = None
    depth: int = 0

    def __post_init__(self) -> None:
        if self.role not in ("user", "assistant"):
            raise UsageError(f"role must be 'user' (an instruction) or 'assistant', not {self.role!r}.")
        if self.role == "assistant":
            checked_name(self.sender)
        else:
            checked_text(self.sender, "The sender")
        object.__setattr__(self, "content", checked_text(self.content, "A message"))
        if self.topic is not None:
            checked_text(self.topic, "A topic")
        if self.payload is not None:
            object.__setattr__(self, "payload", snapshot(self.payload, "The payload"))
        elif self.topic is None and not self.content.strip():
            raise UsageError("The message is empty. Give it some text.")

    @property
    def route(self) -> str:
        topic = "" if self.topic is None else f" #{self.topic}"
        return f"{self.sender} → {self.recipient or 'everyone'}{topic}"

    def __repr__(self) -> str:
        return f"<Message {self.route}: {clip(self.content)!r}>"

    def _repr_html_(self) -> str:
        return html_table(self.route, [[_full_text(self)]])


def _full_text(message: Message) -> str:
    if message.payload is None:
        return message.content
    return f"{message.content}\n{json.dumps(message.payload, ensure_ascii=False)}".lstrip()


def quoted(label: str, text: str) -> Json:
    """Return a user turn under `label`. Each line is quoted, so that the text cannot forge another label."""
    return FrozenDict(role="user", content="\n> ".join([f"[{label}]", *text.splitlines()]))


def as_turn(message: Message) -> Json:
    if message.role == "user" and message.topic is None:
        return FrozenDict(role="user", content=_full_text(message))
    topic = "" if message.topic is None else f" on topic {message.topic!r}"
    return quoted(f"Message from {message.sender}{topic}", _full_text(message))
