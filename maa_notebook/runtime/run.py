"""One running step."""

import asyncio
import time
from collections import defaultdict
from concurrent.futures import Future
from contextvars import ContextVar
from typing import NamedTuple

from ..core import events as ev
from ..core.frozen import Json
from ..core.images import Image
from ..core.messages import Message
from ..core.replies import ChunkKind, ToolCall
from ..core.secrets import loggable
from .log import Log
from .seat import Seat

current_run: ContextVar["Run | None"] = ContextVar("current_run", default=None)


class Outcome(NamedTuple):
    status: ev.ToolStatus
    result: str
    images: tuple[Image, ...] = ()


class Draft:
    """The pieces of a reply, or of a tool's printed output, so far."""

    def __init__(self, log: Log, agent: str) -> None:
        self._log, self._agent = log, agent
        self.pieces: defaultdict[ChunkKind, list[str]] = defaultdict(list)
        self.first_time: float | None = None

    def add(self, kind: ChunkKind, text: str) -> None:
        self.pieces[kind].append(text)
        if self.first_time is None:
            self.first_time = time.time()
        if self._log.listeners.get(ev.Chunk):
            self._log.tell(ev.Chunk, ev.Chunk(self._agent, kind, loggable(text)))

    def text(self, kind: ChunkKind) -> str:
        return loggable("".join(self.pieces.get(kind, ())))

    @property
    def partial_reply(self) -> tuple[str, str, str]:
        return self.text("text"), self.text("reasoning"), self.text("calling")


class Run:
    """Records a step's events until the step ends or is abandoned, after which its task changes nothing."""

    task: asyncio.Task[None]

    def __init__(self, seat: Seat, kind: ev.StepKind) -> None:
        self.seat, self.kind, self.log, self.agent = seat, kind, seat.log, seat.state
        self.events: list[ev.Event] = []
        self.draft = Draft(self.log, self.agent.name)
        self.finished = self.abandoned = False
        self.mail: tuple[Message, ...] = tuple(self.agent.mail_to_read) if kind == "model" else ()
        self.calls: tuple[ToolCall, ...] = ()
        self.request: Json | None = None
        self.thread: Future[Outcome] | None = None  # of the sync tool that runs now

    def record(self, *events: ev.Event) -> None:
        with self.log:
            self.check()
            for event in events:
                self.note(event)
        self.check()  # A listener may have interrupted the agent.

    def check(self) -> None:
        if self.abandoned:
            raise asyncio.CancelledError

    def note(self, event: ev.Event) -> None:
        self.events.append(event)
        self.log.append(event)
        self.finished = self.agent.running is None

    def new_draft(self) -> None:
        self.draft = Draft(self.log, self.agent.name)

    def close_call(self, call_id: str, outcome: Outcome) -> None:
        """Give a call its result. If its thread lives on, log the real outcome when it comes."""
        log, name, draft, thread = self.log, self.agent.name, self.draft, self.thread
        status, result, images = outcome
        if thread is not None:
            result += " It cannot be stopped and is still running, so it may yet take effect."
        self.note(
            ev.ToolFinished(name, call_id, status, result, draft.text("output"), thread is not None, images)
        )
        self.thread = None
        if draft.pieces or thread is not None:
            self.new_draft()
        if thread is not None:
            thread.add_done_callback(
                lambda done: log.append(ev.ToolOutlived(name, call_id, *done.result(), draft.text("output")))
            )

    def interrupt(self) -> None:
        """End the agent's turn, with a history that every endpoint accepts."""
        with self.log:
            self.abandoned = True
            for call_id in list(self.agent.calls):
                self.close_call(
                    call_id, Outcome("interrupted", "The call was interrupted before it gave a result.")
                )
            self.note(ev.Interrupted(self.agent.name, *self.draft.partial_reply))
