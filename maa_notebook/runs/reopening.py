"""Make a working environment of a log that came from a file or from another environment."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, SupportsIndex

from ..core import events as ev
from ..core import routing
from ..core.errors import DefinitionError, UsageError
from ..core.messages import Message
from ..core.replies import Model
from ..runtime.agent import Agent
from ..runtime.base_agent import BaseAgent
from ..runtime.environment import MultiAgentEnvironment, roster_of, scheduler_of
from ..runtime.log import Log
from ..runtime.seat import Binding
from ..runtime.tools import toolbox
from . import consistency, logfile

UNKNOWN_OUTCOME = (
    "The call had started when this run was cut off. Its outcome is unknown, and it was not repeated."
)


class StandIn(BaseAgent):
    """Holds the place of an agent written in code, whose code a log cannot hold."""

    def run(self, task: Any) -> Any:
        raise UsageError(
            f"{self.name}'s code is not part of a log. env.add_agent() a new instance in its place."
        )


def load(
    path: Path, llm: Model | Mapping[str, Model] | None, tools: Iterable[Callable[..., Any]]
) -> MultiAgentEnvironment:
    box, log = toolbox(tools), Log()
    for number, event in logfile.read(path):
        try:
            consistency.check(log.state, event)
            log.take(event)
        except Exception as error:
            raise logfile.damaged(path, number, error) from None
    for name in llm if isinstance(llm, Mapping) else ():
        log.state.agent(name)
    revoke_grants(log)
    env = reopen(log, "loaded")
    with log:
        for name, agent in env.agents.items():
            if model := llm.get(name) if isinstance(llm, Mapping) else llm:
                agent.llm = model
            scheduler_of(env).seats[name].supply(box)
    return env


def fork(parent: MultiAgentEnvironment, at: Message | ev.Event | int | None) -> MultiAgentEnvironment:
    source, log = scheduler_of(parent).log, Log()
    with source:
        length = _position(source, at) + 1
        events, bindings = source.events[:length], _bindings_until(parent, length)
        from_a_file = was_loaded(source.events[length:])
    for event in events:
        log.take(event)
    log.bindings = bindings
    if from_a_file:
        revoke_grants(log)
    branch = reopen(log, "forked")
    for handler in scheduler_of(parent).desk.handlers:
        branch.on_confirm(handler)
    return branch


def was_loaded(later_events: Iterable[ev.Event]) -> bool:
    return any(isinstance(event, ev.Paused) and event.reason == "loaded" for event in later_events)


def revoke_grants(log: Log) -> None:
    """Whoever wrote a file may not be the person who runs it."""
    for agent, tool in [key for key, value in log.state.permissions.items() if value == "allow"]:
        log.append(ev.PermissionChanged(agent, tool, None))
    if log.state.settings.tool_confirmation == "allow":
        log.append(ev.SettingsChanged({"tool_confirmation": "ask"}))


def reopen(log: Log, how: Literal["forked", "loaded"]) -> MultiAgentEnvironment:
    close_what_ran(log, how)
    env = MultiAgentEnvironment._on(log)
    latest = {log.events[index].agent: binding for index, binding in log.bindings.items()}  # type: ignore[attr-defined]
    for name in log.state.agents:
        seat_agent(env, name, latest.get(name, Binding()))
    return env


def seat_agent(env: MultiAgentEnvironment, name: str, binding: Binding) -> None:
    """Give an agent that so far exists only in the log its Python object."""
    coded = scheduler_of(env).log.state.agents[name].profile.coded
    roster_of(env).adopt(StandIn if coded else Agent, name, binding)


def close_what_ran(log: Log, how: Literal["forked", "loaded"]) -> None:
    """A model call can start again, but a tool or a `run` that had started must not."""
    with log as state:
        for agent in state.agents.values():
            for call_id in [call_id for call_id, pending in agent.calls.items() if pending.started]:
                log.append(ev.ToolFinished(agent.name, call_id, "unknown", UNKNOWN_OUTCOME))
            if agent.profile.coded and agent.in_turn:
                log.append(ev.Interrupted(agent.name))
            if agent.in_run:
                why = f"A {how} environment cannot resume BaseAgent.run. Add a new instance and run it."
                log.append(ev.RunFinished(agent.name, "error", "", why, abandoned=True))
        if state.orchestration is not None:
            log.append(ev.OrchestrationEnded())
        log.append(ev.Reopened())
        log.append(ev.Paused(how))


def _position(log: Log, at: Message | ev.Event | int | None) -> int:
    events = log.events
    if at is None:
        return len(events) - 1
    if isinstance(at, SupportsIndex) and not isinstance(at, bool):
        at = operator.index(at)  # A DataFrame gives numpy's integers.
        if not -len(events) <= at < len(events):
            raise UsageError(f"There is no event {at}: env.events has {len(events)}.")
        return at % len(events)
    if isinstance(at, Message):
        known = routing.is_on_bus(log.state, at)
        found = (
            i
            for i, e in enumerate(events)
            if known and isinstance(e, ev.MessageSent) and e.message.id == at.id
        )
    elif isinstance(at, ev.Event):
        found = (index for index, event in enumerate(events) if event is at or event == at)
    else:
        raise DefinitionError(
            f"at is a message, an event or an index into env.events, not {type(at).__name__}."
        )
    index = next(found, None)
    if index is None:
        raise UsageError("That is not part of this run. Pick one from env.history() or env.events.")
    return index


def _bindings_until(parent: MultiAgentEnvironment, length: int) -> dict[int, Binding]:
    """Return the live objects as they were, with today's in place of any that a loaded run then lacked."""
    scheduler = scheduler_of(parent)
    log, rewound = scheduler.log, _rewound_scripts(scheduler.log, length)
    bindings = {}
    for index, event in enumerate(log.events[:length]):
        if isinstance(event, ev.AgentAdded | ev.AgentChanged):
            seat = scheduler.seats.get(event.agent)
            binding = log.bindings.get(index, Binding()).or_else(seat.binding if seat else Binding())
            bindings[index] = binding._replace(llm=rewound.get(id(binding.llm), binding.llm))
    return bindings


def _rewound_scripts(log: Log, length: int) -> dict[int, Model]:
    """The fork gets a copy of each list of scripted replies, wound back to where it then stood."""
    scripts: dict[int, Any] = {id(b.llm): b.llm for b in log.bindings.values() if hasattr(b.llm, "rewound")}
    undone: Counter[int] = Counter()
    model_of: dict[str, int] = {}
    in_call: dict[str, int] = {}
    for index, event in enumerate(log.events if scripts else ()):
        match event:
            case ev.AgentAdded() | ev.AgentChanged() if index in log.bindings:
                model_of[event.agent] = id(log.bindings[index].llm)
            case ev.RequestSent() if event.agent in model_of:
                in_call[event.agent] = model_of[event.agent]
                undone[in_call[event.agent]] += 1
            case ev.ModelCallFinished() | ev.ModelCallFailed() | ev.Interrupted() if event.agent in in_call:
                undone[in_call.pop(event.agent)] -= index < length
            case ev.Reopened():
                undone.subtract(in_call.values())  # These were wound back already.
                in_call.clear()
    return {key: script.rewound(undone[key]) for key, script in scripts.items()}
