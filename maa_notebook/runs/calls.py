"""Fold a log into its model calls and tool calls, each with its start and its end."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from ..core import events as ev
from ..core.replies import Finish, Reply, ToolCall
from ..core.state import State


@dataclass(slots=True, kw_only=True)
class Call:
    event: int  # the index of its first event
    agent: str
    started: float | None = None  # stays None for a tool that never ran
    ended: float | None = None

    @property
    def seconds(self) -> float | None:
        return None if self.started is None or self.ended is None else self.ended - self.started


@dataclass(slots=True, kw_only=True)
class ModelCall(Call):
    model: str
    summary: bool
    status: Literal["running", "done", "failed", "interrupted"] = "running"
    reply: Reply = field(default_factory=Reply)  # of a call that did not finish, the text that had come
    finish: Finish | None = None  # of a reply that came to its end, even if it was no answer
    error: str | None = None
    retries: int = 0
    first_chunk_time: float | None = None

    @property
    def first_chunk_seconds(self) -> float | None:
        return (
            None
            if self.started is None or self.first_chunk_time is None
            else self.first_chunk_time - self.started
        )


@dataclass(slots=True, kw_only=True)
class ToolUse(Call):
    call: ToolCall
    status: Literal["waiting", "running"] | ev.ToolStatus = "waiting"
    confirmed: bool | None = None
    result: str | None = None
    output: str = ""


class Calls:
    """Keeps a fold of its own, because a listener hears an event only when the live state has moved on."""

    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.state = State()
        self.count = 0
        self.of_models: list[ModelCall] = []
        self.of_tools: list[ToolUse] = []
        self._generating: dict[str, ModelCall] = {}
        self._uses: dict[tuple[str, str], ToolUse] = {}
        for event in events:
            self.apply(event)

    def apply(self, event: ev.Event) -> list[ModelCall | ToolUse]:
        """Fold the next event, and return the calls that it began or ended."""
        changed: list[ModelCall | ToolUse] = [*self._apply_to_models(event), *self._apply_to_tools(event)]
        self.state.apply(event)
        self.count += 1
        return changed

    def _apply_to_models(self, event: ev.Event) -> list[ModelCall]:
        match event:
            case ev.ModelCallStarted(agent=name):
                model = self.state.agents[name].profile.model
                call = ModelCall(
                    event=self.count, agent=name, started=event.time, model=model, summary=event.summary
                )
                self._generating[name] = call
                self.of_models.append(call)
                return [call]
            case ev.ModelCallRetrying():
                self._generating[event.agent].retries += 1
                return []
            case ev.ModelCallFinished():
                call = self._generating.pop(event.agent)
                call.status = "failed" if event.error else "done"
                call.reply, call.error = event.reply, event.error or event.rejection
                call.finish = event.reply.finish
                call.first_chunk_time = event.first_chunk_time
            case ev.ModelCallFailed():
                call = self._generating.pop(event.agent)
                call.status, call.reply, call.error = (
                    "failed",
                    Reply(event.text, event.reasoning),
                    event.error,
                )
            case ev.Interrupted() | ev.Suspended() if event.agent in self._generating:
                call = self._generating.pop(event.agent)
                call.status, call.reply = "interrupted", Reply(event.text, event.reasoning)
            case ev.Reopened():
                # These start again as new calls. When they were cut off is not known.
                cut_off, self._generating = list(self._generating.values()), {}
                for call in cut_off:
                    call.status = "interrupted"
                return cut_off
            case _:
                return []
        call.ended = event.time
        return [call]

    def _apply_to_tools(self, event: ev.Event) -> list[ToolUse]:
        match event:
            case ev.ConfirmationAsked():
                self._use(event.agent, event.call)
            case ev.ConfirmationAnswered():
                use = self._use(event.agent, event.call)
                use.confirmed = event.allowed
                use.call = ToolCall(use.call.id, use.call.name, event.arguments or use.call.arguments)
            case ev.ToolStarted():
                use = self._use(event.agent, event.call)
                use.status, use.started = "running", event.time
                return [use]
            case ev.Suspended():
                for call_id in self.state.agents[event.agent].calls:
                    if (
                        unstarted := self._uses.get((event.agent, call_id))
                    ) and unstarted.status == "running":
                        unstarted.status, unstarted.started = "waiting", None
            case ev.ToolFinished():
                use = self._use(event.agent, event.call)
                use.status, use.result, use.output = event.status, event.result, event.output
                use.ended = None if event.status == "unknown" else event.time
                return [use]
            case ev.MessageSent(call=str(call_id)):
                use = self._use(event.message.sender, call_id)
                use.status, use.result, use.started, use.ended = "done", event.result, event.time, event.time
                return [use]
            case ev.ToolOutlived() if (event.agent, event.call) in self._uses:
                use = self._uses[event.agent, event.call]
                use.status, use.result, use.output = event.status, event.result, event.output
                use.ended = event.time
        return []

    def _use(self, agent: str, call_id: str) -> ToolUse:
        use = self._uses.get((agent, call_id))
        if use is None or use.result is not None:  # An edited history or a new agent can use an id again.
            call = self.state.agents[agent].calls[call_id].call
            use = self._uses[agent, call_id] = ToolUse(event=self.count, agent=agent, call=call)
            self.of_tools.append(use)
        return use
