"""Refuse an event that no run could have logged at this point, before it can mislead a view or a step."""

from ..core import events as ev
from ..core.agent_state import AgentState
from ..core.state import State


def check(state: State, event: ev.Event) -> None:
    if not _is_possible(state, event):
        raise ValueError(f"this {event.type} cannot follow the lines before it")


def mail_for(agent: AgentState, call: ev.ModelCallStarted) -> tuple[int, ...]:
    return () if call.summary else tuple(message.id for message in agent.mail_to_read)


def _is_possible(state: State, event: ev.Event) -> bool:
    ids = range(1, len(state.messages) + 1)
    agent = state.agents.get(getattr(event, "agent", ""))
    match event:
        case ev.MessageSent(message=message):
            return message.id == len(ids) + 1 and (message.parent is None or message.parent in ids)
        case ev.AgentAdded() | ev.AgentRemoved() if agent and (agent.running or agent.calls or agent.inbox):
            return False
        case ev.AgentRemoved():
            return all(number in ids for number in event.unread)
        case _ if agent is None:
            return not isinstance(event, ev.AgentEvent)
        case ev.ModelCallStarted():
            return not agent.running and event.mail == mail_for(agent, event)
        case ev.RequestSent() | ev.ModelCallRetrying() | ev.ModelCallFinished() | ev.ModelCallFailed():
            return agent.running in ("model", "compact")
        case ev.BatchStarted():
            return not agent.running and bool(agent.calls)
        case ev.ToolStarted():
            return agent.running == "tools" and not any(pending.started for pending in agent.calls.values())
        case ev.Suspended():
            return bool(agent.running)
        case ev.Interrupted():
            return not agent.calls
        case ev.InboxEdited():
            in_range = 0 <= event.start <= event.stop <= len(agent.inbox)
            return in_range and all(message.id in ids for message in event.messages)
        case ev.HistoryEdited():
            return all(turn.get("role") in ("user", "assistant", "tool") for turn in event.messages)
    return True
