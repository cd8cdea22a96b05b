"""Which of a bot's messages become instructions, and how they read."""

import json
import logging
import re
from collections.abc import Iterable

from ...core.errors import UsageError
from ...core.frozen import Json
from ...core.text import clip

REMEMBERED = 10_000
_logger = logging.getLogger("maa_notebook")


class Screen:
    """Lets each message through once, and only from a chat or a person on the allow list."""

    def __init__(self, allow: Iterable[str]) -> None:
        ids = list(allow) if isinstance(allow, Iterable) and not isinstance(allow, str) else [None]
        if not all(isinstance(id, str) and re.fullmatch(r"o[cun]_[\w-]+", id) for id in ids):
            raise UsageError(
                'allow is a list of chat ids ("oc_...") and open or union ids of users ("ou_...", "on_..."). '
                "To learn them, start with allow=[] and write to the bot: a warning shows both."
            )
        self.allowed = frozenset(ids)
        self._messages, self._strangers = _Recent(), _Recent()

    def instruction(self, event: Json) -> str | None:
        """Return the instruction for an `im.message.receive_v1` event, or None to drop it."""
        try:
            return self._instruction(event["message"], event["sender"])
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            _logger.warning("Ignored a Lark event of an unknown shape (%r).", error)
            return None

    def _instruction(self, message: Json, sender: Json) -> str | None:
        if sender["sender_type"] != "user":
            return None  # Two bots could answer each other for ever.
        chat, person = message["chat_id"], sender["sender_id"]["open_id"]
        source = f"from {person} in chat {chat}"
        if self.allowed.isdisjoint((chat, person, sender["sender_id"].get("union_id"))):
            if self._strangers.is_new(source):
                _logger.warning("Ignoring Lark messages %s, since neither is in allow.", clip(source, 200))
            return None
        if not self._messages.is_new(message["message_id"]):
            return None
        if not (text := _text_of(message).strip()):
            _logger.warning(
                "Ignored a Lark %s message %s, which has no text.", message["message_type"], source
            )
            return None
        return f"Lark message {message['message_id']} {source}:\n{text}"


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
