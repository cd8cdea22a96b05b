"""Flag the usual ways in which a team goes wrong, by rule and with no model call."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from ..core import events as ev
from ..core.messages import Message
from ..core.replies import SEND_MESSAGE, LeftOut, ToolCall
from ..core.spelling import Strict
from ..core.text import count, html_table, listing
from ..runtime.log import Log
from .text_calls import tool_called_in

Kind = Literal[
    "repetition",
    "failing_tool",
    "unread_mail",
    "unanswered",
    "call_as_text",
    "tools_left_out",
    "images_left_out",
]
Evidence = Message | ev.ToolFinished | ev.ModelCallFinished
_LEFT_OUT: dict[LeftOut, Kind] = {"tools": "tools_left_out", "images": "images_left_out"}
FAILURES_IN_A_ROW = 3
LOOK_BACK = 6  # messages up a chain
ALIKE = 0.8  # the share of words in common


@dataclass(frozen=True, repr=False)
class Notice(Strict):
    """`evidence` holds messages or events, and `env.fork(at=notice.evidence[0])` goes back to the first."""

    kind: Kind
    agents: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    tool: str = ""

    @property
    def text(self) -> str:
        first, number = self.agents[0], len(self.evidence)
        return {
            "repetition": f"{listing(self.agents)} repeat each other ({count(number, 'message')}).",
            "failing_tool": f"{first} made the same failing call of {self.tool} {number} times.",
            "unread_mail": f"{first} never read {count(number, 'message')}.",
            "unanswered": f"{first} answered {self.agents[-1]}'s question in plain text, which only you "
            "can see. Tell it to answer with send_message.",
            "call_as_text": f"{first} wrote a call of {self.tool} as plain text, so it did not run. "
            "Check that the server parses this model's tool calls.",
            "tools_left_out": f"{first}'s model takes no tools, so it went on without send_message "
            "and could write to no other agent.",
            "images_left_out": f"{first}'s model refused images, so it went on without seeing them.",
        }[self.kind]

    def __repr__(self) -> str:
        return f"<Notice {self.kind}: {self.text}>"

    def _repr_html_(self) -> str:
        return html_table(self.text, [_row(piece) for piece in self.evidence[:10]])


def _row(piece: Evidence) -> tuple[str, str]:
    if isinstance(piece, ev.ModelCallFinished):
        return piece.agent, piece.reply.text
    return (piece.route, piece.content) if isinstance(piece, Message) else (piece.status, piece.result)


@dataclass(slots=True)
class _Turn:
    questions: list[Message] = field(default_factory=list)
    wrote: bool = False
    calls: dict[str, ToolCall] = field(default_factory=dict)


class Watcher:
    """Folds new events only when asked."""

    def __init__(self, log: Log) -> None:
        self._log, self._folded = log, 0
        self._turns: defaultdict[str, _Turn] = defaultdict(_Turn)
        self._echoes: dict[int | None, list[Message]] = {}  # the run of repeats that each message belongs to
        self._loops: list[list[Message]] = []
        self._failures: dict[tuple[str, str, str], list[ev.ToolFinished]] = {}
        self._stuck_calls: list[tuple[str, list[ev.ToolFinished]]] = []
        self._unanswered: dict[tuple[str, str], list[Message]] = {}
        self._abandoned: list[Notice] = []
        self._profiles: dict[str, ev.Profile] = {}  # as they were at the event being folded
        self._odd_replies: defaultdict[tuple[Kind, str, str], list[ev.ModelCallFinished]] = defaultdict(list)

    def notices(self) -> list[Notice]:
        with self._log:
            for event in self._log.events[self._folded :]:
                self._apply(event)
            self._folded = len(self._log.events)
            return list(self._notices())

    def _notices(self) -> Iterator[Notice]:
        for loop in self._loops:
            yield Notice("repetition", tuple(dict.fromkeys(message.sender for message in loop)), tuple(loop))
        for tool, failures in self._stuck_calls:
            yield Notice("failing_tool", (failures[0].agent,), tuple(failures), tool)
        for agents, questions in self._unanswered.items():
            yield Notice("unanswered", agents, tuple(questions))
        for (kind, name, tool), replies in self._odd_replies.items():
            yield Notice(kind, (name,), tuple(replies), tool)
        yield from self._abandoned
        for agent in self._log.state.agents.values():
            # Code reads its mail only while it runs.
            if agent.inbox and (agent.error or agent.held or (agent.profile.coded and not agent.in_run)):
                unread = [m for m in agent.inbox if not m.quiet and (m.recipient or not agent.profile.coded)]
                if unread:
                    yield Notice("unread_mail", (agent.name,), tuple(unread))

    def _apply(self, event: ev.Event) -> None:
        messages = self._log.state.messages
        match event:
            case ev.MessageSent(message=message):
                for name in event.recipients:
                    self._unanswered.pop((message.sender, name), None)
                self._turns[message.sender].wrote = True
                self._note_repetition(message)
            case ev.ModelCallStarted() if questions := [m for n in event.mail if _asks(m := messages[n - 1])]:
                self._turns[event.agent].questions += questions
                self._turns[event.agent].wrote = False
            case ev.AgentAdded():
                self._profiles[event.agent] = event.profile
            case ev.AgentChanged():
                self._profiles[event.agent] = replace(self._profiles[event.agent], **event.changes)
            case ev.ModelCallFinished(summarises=0):
                self._note_oddities(event)
                if event.rejection is None and event.error is None:
                    self._note_reply(event)
            case ev.ToolFinished() if call := self._turns[event.agent].calls.get(event.call):
                self._note_result(call, event)
            case ev.Interrupted():
                self._turns.pop(event.agent, None)
            case ev.AgentRemoved() if event.unread:
                self._abandoned.append(
                    Notice("unread_mail", (event.agent,), tuple(messages[n - 1] for n in event.unread))
                )

    def _note_oddities(self, event: ev.ModelCallFinished) -> None:
        reply, profile = event.reply, self._profiles[event.agent]
        for what in reply.left_out:
            self._odd_replies[_LEFT_OUT[what], event.agent, ""].append(event)
        # Structured output may name a tool, as a plan does.
        if reply.calls or profile.coded or (profile.output and event.rejection is None):
            return
        # A thinking model may write its call before it has closed its reasoning.
        if tool := tool_called_in(reply.text.strip() or reply.reasoning, (SEND_MESSAGE, *profile.tools)):
            self._odd_replies["call_as_text", event.agent, tool].append(event)

    def _note_reply(self, event: ev.ModelCallFinished) -> None:
        turn = self._turns[event.agent]
        turn.calls = {call.id: call for call in event.reply.calls}
        if not turn.calls:
            for question in turn.questions if event.reply.text.strip() and not turn.wrote else ():
                self._unanswered.setdefault((event.agent, question.sender), []).append(question)
            del self._turns[event.agent]

    def _note_result(self, call: ToolCall, event: ev.ToolFinished) -> None:
        key = event.agent, call.name, "".join(call.arguments.split())
        if event.status == "done":
            self._failures.pop(key, None)
        elif event.status in ("failed", "denied", "timeout"):
            failures = self._failures.setdefault(key, [])
            failures.append(event)
            if len(failures) == FAILURES_IN_A_ROW:
                self._stuck_calls.append((call.name, failures))

    def _note_repetition(self, message: Message) -> None:
        """A loop is two messages in a row, each like one that its sender wrote earlier in the same chain."""
        earlier = message
        for _ in range(LOOK_BACK):
            if earlier.parent is None:
                return
            earlier = self._log.state.messages[earlier.parent - 1]
            if earlier.sender == message.sender and _alike(earlier.content, message.content):
                echoes = self._echoes[message.id] = self._echoes.get(message.parent, [earlier])
                echoes.append(message)
                if len(echoes) == 3:
                    self._loops.append(echoes)
                return


def _asks(message: Message) -> bool:
    direct = message.role == "assistant" and message.recipient is not None and not message.quiet
    return direct and re.search(r"\?(?![\w=])|[？؟]", message.content) is not None


def _alike(one: str, other: str) -> bool:
    # Chinese and Japanese have no spaces, so each character counts as a word.
    a, b = (
        set(re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text[:2000].casefold()))
        for text in (one, other)
    )
    return one == other or len(a & b) > ALIKE * len(a | b)
