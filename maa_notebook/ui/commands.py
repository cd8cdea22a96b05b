"""What a view can ask for: `Action` in `js/src/protocol/`. Each uses the calls that a cell would."""

from collections.abc import Awaitable
from typing import Any

import msgspec

from ..core.errors import StateError, UsageError
from ..core.events import Permission, Policy, snake_case
from ..core.history import parse_arguments
from ..core.names import EVERYONE
from ..runtime import waiting
from ..runtime.environment import MultiAgentEnvironment, scheduler_of
from .parts import PartName


class Command(msgspec.Struct, tag=snake_case):
    view: str


class Hello(Command):
    pass


class Bye(Command):
    pass


class Select(Command):
    agent: str | None


class Inspect(Command):
    agent: str
    request: int | None


class GetImage(Command):
    id: str


class GetPart(Command):
    name: PartName


class Fork(Command):
    at: int


class Branch(Command):
    """A command for one of `env.forks`."""

    branch: int
    command: dict[str, Any]


class Instruct(Command):
    content: str
    agent: str | None
    attachments: tuple[bytes, ...] = ()  # base64 on the wire


class Pause(Command):
    pass


class Resume(Command):
    pass


class Step(Command):
    agent: str | None


class Interrupt(Command):
    agent: str | None


class Retry(Command):
    agent: str


class Compact(Command):
    agent: str


class Answer(Command):
    ids: list[int]
    allow: bool
    remember: bool
    arguments: str | None = None
    reason: str | None = None


class SetPermission(Command):
    agent: str
    tool: str
    value: Permission | None


class SetPolicy(Command):
    policy: Policy


class SetPrompt(Command):
    agent: str
    text: str


class EditMail(Command):
    agent: str
    message: int
    content: str | None


class AddBreakpoint(Command):
    agent: str | None
    tool: str | None
    topic: str | None


class RemoveBreakpoint(Command):
    id: int


_KINDS = {kind.__struct_config__.tag: kind for kind in Command.__subclasses__()}


def parse(content: Any) -> Command:
    try:
        command = msgspec.convert(content, _KINDS[content["type"]])
        command.view.encode()  # Updates repeat it, and JSON cannot carry half a character.
        return command
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(
            f"The page sent a command that this version does not know ({error}). Reload it."
        ) from None


def perform(env: MultiAgentEnvironment, command: Command) -> Awaitable[object] | None:
    """Carry out a command that changes the environment. One that takes time returns its remaining work."""
    match command:
        case Instruct():
            env.predict(command.content, command.agent, command.attachments)
        case Pause():
            env.pause()
        case Resume():
            env.resume()
        case Step():
            return waiting.step(scheduler_of(env), command.agent)
        case Interrupt(agent=None):
            env.interrupt_all()
        case Interrupt(agent=str(name)):
            env.interrupt(name)
        case Retry():
            env.agents[command.agent].retry()
        case Compact():
            summary: Awaitable[None] = env.agents[command.agent].compact()
            return summary
        case Answer():
            _answer(env, command)
        case SetPermission():
            _set_permission(env, command)
        case SetPolicy():
            env.tool_confirmation = command.policy
        case SetPrompt():
            env.agents[command.agent].system_prompt = command.text
        case EditMail():
            _edit_mail(env, command)
        case AddBreakpoint():
            env.break_on(command.agent, command.tool, command.topic)
        case RemoveBreakpoint():
            scheduler_of(env).breakpoints.remove(command.id)
    return None


def _answer(env: MultiAgentEnvironment, answer: Answer) -> None:
    shown = set(answer.ids)
    pending = [confirmation for confirmation in env.confirmations if confirmation.id in shown]
    if not pending:
        raise StateError("That call no longer waits: it was answered, timed out or interrupted.")
    if answer.arguments is not None and len(shown) > 1:
        raise UsageError("Edited arguments belong to one call. Answer it by itself.")
    arguments = parse_arguments(answer.arguments) if answer.allow and answer.arguments is not None else None
    for confirmation in pending:
        if answer.allow:
            confirmation.allow(arguments, answer.remember)
        else:
            confirmation.deny(answer.reason, answer.remember)


def _set_permission(env: MultiAgentEnvironment, command: SetPermission) -> None:
    rules = {
        (agent, tool): value
        for (agent, tool), value in env.permissions.items()
        if tool != command.tool or command.agent not in (agent, EVERYONE)
    }
    if command.value is not None:
        rules[command.agent, command.tool] = command.value
    env.permissions = rules


def _edit_mail(env: MultiAgentEnvironment, command: EditMail) -> None:
    inbox: list[Any] = env.agents[command.agent].inbox
    index = next((index for index, message in enumerate(inbox) if message.id == command.message), None)
    if index is None:
        raise StateError(
            f"That message has left {command.agent}'s queue. Pause first, to edit mail before it is read."
        )
    if command.content is None:
        del inbox[index]
    else:
        inbox[index] = command.content
