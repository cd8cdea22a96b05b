"""Which of a bot's messages become instructions, and how they read."""

import json
import logging
import math
import re
from collections.abc import Iterable

from ...core.errors import UsageError
from ...core.frozen import Json
from ...core.secrets import redact
from ...core.text import clip

REMEMBERED = 10_000
# Lark repeats a delivery after 15 seconds, 5 minutes, an hour and 6 hours. This lets the first two pass.
LATEST_MINUTES = 30
_logger = logging.getLogger("maa_notebook")


class Screen:
    """Lets each message through once, while it is fresh, and only from an allowed chat or person."""

    def __init__(self, allow: Iterable[str]) -> None:
        ids = list(allow) if isinstance(allow, Iterable) and not isinstance(allow, str) else [None]
        if not all(isinstance(id, str) and re.fullmatch(r"o[cun]_[\w-]+", id) for id in ids):
            raise UsageError(
                'allow is a list of chat ids ("oc_...") and open or union ids of users ("ou_...", "on_..."). '
                "To learn them, start with allow=[] and write to the bot: a warning shows both."
            )
        self.allowed = frozenset(ids)
        self.handled, self._strangers = _Recent(), _Recent()

    def instruction(self, event: Json, started: float = 0, arrived: float = 0) -> str | None:
        """Return the instruction for an `im.message.receive_v1` event, or None to drop it.

        Args:
            started: when the bridge connected, in seconds since 1970 by Lark's clock.
            arrived: when the event came, likewise.
        """
        try:
            return self._instruction(event["message"], event["sender"], started, arrived)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            _logger.warning("Ignored a Lark event of an unknown shape (%r).", error)
            return None

    def _instruction(self, message: Json, sender: Json, started: float, arrived: float) -> str | None:
        if sender["sender_type"] != "user":
            return None  # Two bots could answer each other for ever.
        chat, person = message["chat_id"], sender["sender_id"]["open_id"]
        source = f"from {person} in chat {chat}"
        if self.allowed.isdisjoint((chat, person, sender["sender_id"].get("union_id"))):
            if self._strangers.is_new(source):
                _logger.warning("Ignoring Lark messages %s, since neither is in allow.", clip(source, 200))
            return None
        # It is in milliseconds. As in Lark's SDK, a message without it counts as new.
        sent = int(message["create_time"]) / 1000 if message.get("create_time") else math.inf
        if sent < started:
            _report(message, source, "it was sent before the bridge started")
            return None
        if not self.handled.is_new(message["message_id"]):
            return None
        if (minutes := (arrived - sent) / 60) > LATEST_MINUTES:
            _report(message, source, f"Lark delivered it {minutes:,.0f} minutes after it was sent")
            return None
        if not (text := _text_of(message).strip()):
            _logger.warning(
                "Ignored a Lark %s message %s, which has no text.", message["message_type"], source
            )
            return None
        return f"Lark message {message['message_id']} {source}:\n{text}"


def _report(message: Json, source: str, why: str) -> None:
    _logger.warning(
        "Ignored Lark message %s %s, since %s. If it still needs doing, send it again: %s",
        *(message["message_id"], source, why, clip(redact(_text_of(message)), 500)),
    )


class _Recent:
    def __init__(self) -> None:
        self._keys: dict[str, None] = {}

    def is_new(self, key: str) -> bool:
        new = key not in self._keys
        self._keys[key] = None
        if len(self._keys) > REMEMBERED:
            del self._keys[next(iter(self._keys))]
        return new


def _text_of(message: Json) -> str:
    if message["message_type"] not in ("text", "post"):
        return ""
    content = json.loads(message["content"])
    if message["message_type"] == "text":
        text = content["text"]
    else:
        paragraphs = ("".join(map(_element_text, paragraph)) for paragraph in content["content"])
        text = "\n".join([content.get("title") or "", *paragraphs])
    names = {mention["key"]: f"@{mention['name']}" for mention in message.get("mentions") or ()}
    return re.sub(r"@_user_\d+", lambda found: names.get(found[0], found[0]), text)


def _element_text(element: Json) -> str:
    match element["tag"]:
        case "a":
            return f"[{element.get('text', '')}]({element['href']})"
        case "at":
            return f"@{element['user_name']}" if element.get("user_name") else element["user_id"]
        case "code_block":
            return f"```\n{element['text'].rstrip()}\n```"
        case tag:
            return str(element.get("text", f"[{tag}]"))
