"""Who receives a message."""

from dataclasses import replace
from time import time

from .agent_state import AgentState
from .errors import UnknownName, UsageError
from .messages import Message
from .spelling import suggest
from .state import State
from .text import listing


def reach(state: State, sender: AgentState) -> list[str]:
    """Return the agents that `sender` may write to now."""
    peers = sender.profile.peers
    names = list(state.agents) if peers is None else [name for name in peers if name in state.agents]
    if sender.name in names:
        names.remove(sender.name)
    return names


def may_write(state: State, message: Message, name: str) -> bool:
    if message.role == "user":
        return True
    sender = state.agents.get(message.sender)
    peers = None if sender is None else sender.profile.peers
    return name != message.sender and (peers is None or name in peers)


def recipients(state: State, message: Message) -> tuple[str, ...]:
    """Return those whose inbox `message` enters, or raise if its one recipient is out of reach."""
    name = message.recipient
    if name is None:
        _check_broadcast(state, message)
        names = [name for name in state.agents if may_write(state, message, name)]
    elif name in state.agents and may_write(state, message, name):
        names = [name]
    elif message.role == "user" or message.sender not in state.agents:
        names = [state.agent(name).name]
    else:
        allowed = reach(state, state.agents[message.sender])
        raise UnknownName(
            f"{message.sender} cannot write to {name!r}.{suggest(name, allowed)} "
            f"The recipients are: {listing(allowed, most=200)}."
        )
    if message.topic is None:
        return tuple(names)
    profiles = ((name, state.agents[name].profile) for name in names)
    return tuple(name for name, profile in profiles if profile.coded or message.topic in profile.topics)


def _check_broadcast(state: State, message: Message) -> None:
    sender = state.agents.get(message.sender) if message.role == "assistant" else None
    if sender and not sender.profile.broadcast and message.topic is None and not message.quiet:
        raise UsageError(
            f"{sender.name} may not broadcast. Name one recipient: {listing(reach(state, sender), 200)}."
        )


def stamped(state: State, message: Message) -> Message:
    """Return `message` as the next one on the bus. Its parent is the deepest mail of its sender's turn."""
    sender = state.agents.get(message.sender) if message.role == "assistant" else None
    mail = sender.turn_mail if sender else []
    # In rounds, an agent reads its mail when its turn comes.
    in_rounds = state.orchestration is not None and state.orchestration.in_rounds
    parent = max(mail, key=lambda read: (state.allowance.depth(read), read.id), default=None)
    return replace(
        message,
        id=len(state.messages) + 1,
        time=time(),
        quiet=message.quiet or (in_rounds and sender is not None),
        parent=parent.id if parent else None,
        depth=parent.depth + 1 if parent else 0,
    )


def is_on_bus(state: State, message: Message) -> bool:
    """Whether `message`, perhaps edited since, was stamped by this bus."""
    return 0 < message.id <= len(state.messages) and state.messages[message.id - 1].time == message.time
