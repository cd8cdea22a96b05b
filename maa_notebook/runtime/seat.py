"""Join an agent's folded state to the live objects that the log cannot hold."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..core import compaction, history, routing
from ..core import events as ev
from ..core.agent_state import AgentState
from ..core.errors import DefinitionError, StateError, UsageError
from ..core.frozen import FrozenDict, Json, snapshot, thaw
from ..core.messages import Message, as_turn
from ..core.names import PERSON
from ..core.replies import Model, ToolCall
from . import mail_tool
from .bus import post
from .log import Log
from .tools import Tool

if TYPE_CHECKING:
    from .output import Output
    from .roster import Roster

BeforeCall = Callable[[Json], Json | None]
NOT_RUN_YET = "[The result will be here once the tool has run.]"


def output_of(kind: Any) -> "Output | None":
    if kind is None:
        return None
    from .output import Output  # loads pydantic

    return Output(kind)


class Seat:
    """An agent that is in no environment has a log of its own, so that it behaves just the same."""

    log: Log
    state: AgentState
    roster: "Roster | None" = None
    on_move: Callable[[Log], None]
    before_call: BeforeCall | None = None
    output: "Output | None" = None  # of every turn or, for an agent written in code, of its latest `ask`
    # For an agent written in code: its `run`, and a token of the `ask` that has the conversation.
    run: Callable[[Any], Any]
    asking: object = None

    def __init__(self, name: str, profile: ev.Profile, llm: Model | None) -> None:
        self.llm = llm
        self.tools: dict[str, Tool] = {}
        self._join(Log(), ev.AgentAdded(name, profile))

    def move_to(self, roster: "Roster | None", name: str, inbox: Sequence[Message]) -> None:
        was, log = self.state, Log() if roster is None else roster.scheduler.log
        with log:
            self.roster = roster
            self._join(log, ev.AgentAdded(name, was.profile, was.usage, was.last_text))
            if was.messages:
                self.set_history(was.messages)
            if inbox:
                self.set_inbox(inbox)
            self.on_move(log)

    def _join(self, log: Log, event: ev.AgentAdded) -> None:
        with log as state:
            log.append(event)
            self.log, self.state = log, state.agents[event.agent]
            self.last_request: Json = {}
            self._schemas: list[Json] = []
            self._schemas_made_for: tuple[int, bool] | None = None

    def change(self, trait: str, **changes: Any) -> None:
        self._schemas_made_for = None
        self.log.append(ev.AgentChanged(self.state.name, trait, FrozenDict(changes)))

    def set_inbox(self, items: Sequence[Message | str]) -> None:
        """Make the inbox hold `items`. What is new goes over the bus, and a string is an instruction."""
        name = self.state.name
        messages = [Message(PERSON, item, name, "user") if isinstance(item, str) else item for item in items]
        with self.log as state:
            for index, message in enumerate(messages):
                if not isinstance(message, Message):
                    raise DefinitionError(
                        f"An inbox holds messages or strings, not {type(message).__name__}."
                    )
                if not routing.is_on_bus(state, message):
                    messages[index] = replace(message, recipient=name, id=0)
                    routing.recipients(state, messages[index])  # Refuse before anything is sent.
            known = [message.id for message in messages if message.id]
            if len(set(known)) < len(known):
                raise UsageError("An inbox holds each message once. To repeat one, append its content.")
            messages = [message if message.id else post(self.log, message) for message in messages]
            if messages != self.state.inbox:
                self.log.append(ev.InboxEdited(name, *history.splice(self.state.inbox, messages)))

    def set_history(self, turns: Sequence[Json]) -> None:
        with self.log:
            agent = self.state
            start, stop, added = history.splice(agent.messages, turns)
            if start == stop and not added:
                return
            added = tuple(snapshot(turn, "The message") for turn in added)
            unanswered = history.unanswered_calls([*agent.messages[:start], *added, *agent.messages[stop:]])
            calls = tuple(map(self._as_written, unanswered))
            disturbs_step = calls != tuple(pending.call for pending in agent.calls.values())
            if agent.running == "compact" or (agent.running and disturbs_step):
                raise StateError(
                    f"{agent.name} is in a step that needs those messages. First call env.pause() and "
                    f"`await env.settle()`, or env.interrupt({agent.name!r})."
                )
            self.log.append(ev.HistoryEdited(agent.name, start, stop, added, calls))

    def _as_written(self, call: ToolCall) -> ToolCall:
        """The history shows broken arguments as `{}`, and the tool must not run with those."""
        pending = self.state.calls.get(call.id)
        return pending.call if pending and history.as_replayed(pending.call) == call else call

    @property
    def model(self) -> Model:
        if self.llm is None:
            raise StateError(f"{self.state.name} has no model. Set agent.llm.")
        return self.llm

    def closing_value(self, text: str) -> Any:
        return text if self.output is None else self.output.parse(text)

    def next_request(self) -> Json:
        with self.log:
            agent = self.state
            if agent.compaction:
                _, text = compaction.portion(agent.messages, agent.compaction.halvings)
                return self.summary_request(self.model, text)
            results = [history.tool_turn(call_id, NOT_RUN_YET) for call_id in agent.calls]
            return self.request(self.model, [*results, *agent.unseen, *map(as_turn, agent.mail_to_read)])

    def request(self, llm: Model, upcoming: Sequence[Json] = ()) -> Json:
        prompt = self.state.profile.system_prompt
        if self.output is not None and not self.state.profile.coded:
            prompt = f"{prompt}\n\n{self.output.instructions}".lstrip()
        system = [FrozenDict(role="system", content=prompt)] if prompt.strip() else []
        return self._rewritten(llm.body([*system, *self.state.messages, *upcoming], self._tool_schemas()))

    def summary_request(self, llm: Model, text: str) -> Json:
        return self._rewritten(llm.body(compaction.summary_request(text), ()))

    def _tool_schemas(self) -> list[Json]:
        with self.log as state:
            made_for = state.roster_revision, bool(self.state.images) or self._images_wait()
            if self._schemas_made_for != made_for and not self.state.profile.coded:
                mail = mail_tool.schema(self.state, made_for[1], routing.reach(state, self.state))
                self._schemas = [mail, *(tool.schema for tool in self.tools.values())]
                self._schemas_made_for = made_for
            return self._schemas

    def _images_wait(self) -> bool:
        return any(message.attachments for message in self.state.inbox)

    def _rewritten(self, body: Json) -> Json:
        if self.before_call is None:
            return body
        body = thaw(body)
        rewritten = self.before_call(body)
        if not isinstance(rewritten, dict | None):
            raise DefinitionError(
                f"before_call returned {type(rewritten).__name__}. Return the request as a dict, "
                "or change it in place and return None."
            )
        # A copy, or the hook could change a request that the next one is compared with.
        copy: Json = thaw(body if rewritten is None else rewritten)
        return copy
