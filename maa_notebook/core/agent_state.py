"""The fold of one agent's events."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from . import events as ev
from .compaction import summary_turn
from .frozen import Json
from .history import assistant_turn, calls_of, tool_turn
from .messages import Message, as_turn
from .replies import Reply, ToolCall, Usage

Status = Literal["idle", "waiting", "generating", "tool_calling", "confirming", "error"]


@dataclass(slots=True)
class OpenCall:
    """A tool call that has no result yet."""

    call: ToolCall
    asking: int | None = None  # the pending confirmation
    answer: ev.ConfirmationAnswered | None = None


@dataclass(slots=True)
class AgentState:
    name: str
    profile: ev.Profile
    usage: Usage
    last_text: str
    messages: list[Json] = field(default_factory=list)
    inbox: list[Message] = field(default_factory=list)
    held: bool = False
    running: ev.StepKind | None = None
    error: str | None = None
    overflow: bool = False
    compaction: ev.CompactionRequested | None = None
    compactions_since_reply: int = 0
    call_ids: set[str] = field(default_factory=set)
    outliving: set[str] = field(default_factory=set)  # closed calls whose threads still run
    revision: int = 0
    # The turn: from the first mail read to a reply without tool calls.
    in_turn: bool = False
    turn_mail: list[Message] = field(default_factory=list)
    calls: dict[str, OpenCall] = field(default_factory=dict)
    rounds: int = 0

    @property
    def next_step(self) -> ev.StepKind | None:
        if self.running or self.error:
            return None
        if self.compaction:
            return "compact"
        if self.calls:
            return "tools"
        return "model" if self.in_turn or self.inbox else None

    @property
    def confirming(self) -> bool:
        return self.running == "tools" and next(iter(self.calls.values())).asking is not None

    @property
    def status(self) -> Status:
        if self.running == "tools":
            return "confirming" if self.confirming else "tool_calling"
        if self.running:
            return "generating"
        if self.error:
            return "error"
        return "waiting" if self.next_step else "idle"

    def receive(self, message: Message) -> None:
        self.inbox.append(message)
        if message.role == "user":
            self.held = False
            self._clear_error()

    def close_call(self, call_id: str, result: str) -> None:
        del self.calls[call_id]
        self.messages.append(tool_turn(call_id, result))
        if self.running == "tools" and not self.calls:
            self.running = None

    def correct_result(self, call_id: str, result: str) -> None:
        if call_id not in self.outliving:
            return  # It belongs to an agent that this one replaced.
        self.outliving.remove(call_id)
        for index in reversed(range(len(self.messages))):
            if self.messages[index].get("tool_call_id") == call_id:
                self.messages[index] = tool_turn(call_id, result)
                return

    def apply(self, event: ev.AgentEvent) -> None:
        match event:
            case ev.ModelCallStarted(summary=True):
                self.running = "compact"
            case ev.ModelCallStarted():
                self._read_mail()
            case ev.ModelCallFinished():
                self._finish_call(event)
            case ev.BatchStarted():
                self.running = "tools"
                self.rounds += 1
            case ev.ToolFinished():
                self.close_call(event.call, event.result)
                if event.still_running:
                    self.outliving.add(event.call)
            case ev.ConfirmationAsked():
                self.calls[event.call].asking = event.id
            case ev.ConfirmationAnswered():
                self.calls[event.call].asking, self.calls[event.call].answer = None, event
            case ev.ModelCallFailed():
                self.running, self.error, self.overflow = None, event.error, event.overflow
            case ev.Interrupted():
                if self.running == "model":
                    self._add_reply(Reply(event.text))
                self.running = self.compaction = None
                self._end_turn()
            case ev.Retried():
                self._clear_error()
                self.in_turn = self.in_turn or (not self.compaction and self.awaits_answer)
            case ev.CompactionRequested():
                self._clear_error()
                self.compaction = event
            case ev.MailHeld():
                self.held = True
            case ev.AgentChanged():
                self.profile = replace(self.profile, **event.changes)
            case ev.InboxEdited():
                self.inbox[event.start : event.stop] = event.messages
                self.held = self.held and bool(self.inbox)
            case ev.HistoryEdited():
                self._edit_history(event)

    @property
    def awaits_answer(self) -> bool:
        return bool(self.messages) and self.messages[-1]["role"] != "assistant"

    def _read_mail(self) -> None:
        self.running, self.in_turn, self.held = "model", True, False
        if self.inbox:
            self.messages += map(as_turn, self.inbox)
            self.turn_mail += self.inbox
            self.inbox = []

    def _finish_call(self, event: ev.ModelCallFinished) -> None:
        self.running = None
        self.usage += event.reply.usage
        if event.summarises:
            self.messages[: event.summarises] = [summary_turn(event.reply.text)]
            self.compaction = None
            self.compactions_since_reply += 1
            return
        self.compactions_since_reply = 0
        self._add_reply(event.reply)
        self.calls = {call.id: OpenCall(call) for call in event.reply.calls}
        self.call_ids.update(self.calls)
        if not self.calls:
            self._end_turn()

    def _add_reply(self, reply: Reply) -> None:
        has_text = bool(reply.text.strip())
        if has_text:
            self.last_text = reply.text
        if has_text or reply.calls:
            self.messages.append(assistant_turn(reply))

    def _edit_history(self, event: ev.HistoryEdited) -> None:
        self.messages[event.start : event.stop] = event.messages
        self.call_ids.update(call.id for turn in event.messages for call in calls_of(turn))
        self.compaction = None
        if self.running:
            return
        self.calls = {call.id: OpenCall(call) for call in event.calls}
        if self.calls:
            self.in_turn = True
        elif not self.awaits_answer:
            self._end_turn()

    def _end_turn(self) -> None:
        self.in_turn, self.turn_mail, self.rounds = False, [], 0

    def _clear_error(self) -> None:
        self.error, self.overflow = None, False
