"""What the examples' scripts share. A script stands in for a model, and sees only what a model would."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ..core.frozen import Json
from ..core.history import calls_of, text_of
from ..core.replies import Model
from ..llm import ScriptedLLM

NOTICE = "This team is SCRIPTED: simple rules stand in for a model. For a real one, pass llm=LLM(...)."
SECONDS_A_WORD = 0.02  # slow enough to watch
_MAIL = re.compile(r"\[Message from (\S+)\]\n> (.*)", re.DOTALL)


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json
    result: str


@dataclass(frozen=True)
class Mail:
    sender: str
    text: str


@dataclass
class Conversation:
    """What has happened since the person's latest instruction, oldest first."""

    instruction: str = ""
    events: list[Call | Mail] = field(default_factory=list)

    @classmethod
    def of(cls, messages: list[Json]) -> "Conversation":
        seen = cls()
        results = {turn["tool_call_id"]: text_of(turn) for turn in messages if turn["role"] == "tool"}
        for turn in messages:
            seen.events += (Call(c.name, json.loads(c.arguments), results[c.id]) for c in calls_of(turn))
            if turn["role"] != "user":
                continue
            if found := _MAIL.fullmatch(text_of(turn)):
                seen.events.append(Mail(found[1], found[2].replace("\n> ", "\n")))
            else:
                seen = cls(text_of(turn))
        return seen

    def mail(self, sender: str | None = None) -> list[Mail]:
        return [e for e in self.events if isinstance(e, Mail) and sender in (None, e.sender)]

    def calls(self, name: str) -> list[Call]:
        return [e for e in self.events if isinstance(e, Call) and e.name == name]

    def sent(self, recipient: str) -> list[str]:
        arguments = (call.arguments for call in self.calls("send_message"))
        return [given["content"] for given in arguments if given.get("recipient") == recipient]

    def unanswered(self, sender: str) -> tuple[str, "Conversation"] | None:
        """Return the oldest request of `sender` that has had no reply, and the work done on it so far."""
        requests, replies = self.mail(sender), self.sent(sender)
        if len(replies) >= len(requests):
            return None
        start = 0
        for index, event in enumerate(self.events):
            is_reply = isinstance(event, Call) and event.arguments.get("recipient") == sender
            if is_reply or event is requests[len(replies)]:
                start = index + 1
        return requests[len(replies)].text, Conversation(events=self.events[start:])


Script = Callable[[Conversation], str | Json]


def casting(llm: Model | None) -> Callable[[Script], Model]:
    """Return a function that gives a role its model: `llm`, or with none, the role's script."""
    if llm is not None:
        return lambda _script: llm
    print(NOTICE)
    return lambda script: ScriptedLLM(lambda turns: script(Conversation.of(turns)), delay=SECONDS_A_WORD)


def call(name: str, /, **arguments: object) -> Json:
    return {"name": name, "arguments": arguments}


def send(recipient: str, content: str) -> Json:
    return call("send_message", content=content, recipient=recipient)


def calling(*calls: Json) -> Json:
    return {"tool_calls": list(calls)}
