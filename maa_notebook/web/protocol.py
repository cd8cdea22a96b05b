"""The shapes that outside programs send and receive. They are those of tina-multi-agent's console."""

from typing import Literal, TypeVar

import msgspec

from ..core.errors import UsageError
from ..core.events import Permission, Policy, Profile, snake_case
from ..core.frozen import Json
from ..core.messages import Message
from ..core.names import EVERYONE, unknown_name
from ..core.spelling import suggest
from ..core.state import State
from ..core.text import clip

R = TypeVar("R", bound="Request")


class Request(msgspec.Struct, tag=snake_case):
    pass


class Instruction(Request):
    content: str
    main_agent: str | None = None


class Interrupt(Request):
    agent: str | None = None


class ConfirmResult(Request):
    request_id: str
    allowed: bool
    remember: Permission | Literal[""] | bool | None = None
    reason: str | None = None


class SetPermission(Request):
    tool: str
    value: Policy
    agent: str | None = None
    scope: Literal["all", "agent", ""] | None = None


class GetQueues(Request):
    pass


_KINDS = {str(kind.__struct_config__.tag): kind for kind in Request.__subclasses__()}


def parse(content: Json) -> Request:
    name = content.get("type")
    if not isinstance(name, str) or name not in _KINDS:
        raise unknown_name("message type", clip(str(name)), _KINDS)
    return parse_as(_KINDS[name], content)


def parse_as(kind: type[R], content: Json) -> R:
    """Unknown fields pass, short of a near miss: without `main_agent`, an instruction goes to everyone."""
    name, fields = kind.__struct_config__.tag, kind.__struct_fields__
    absent = [field for field in fields if field not in content]
    for key in list(content)[:20]:
        if key not in fields and (hint := suggest(clip(key).lower(), absent, cutoff=0.65)):
            raise UsageError(f"The {name} has no field {clip(key)!r}.{hint}")
    try:
        return msgspec.convert({field: content[field] for field in fields if field in content}, kind)
    except msgspec.ValidationError as error:
        cause = clip(str(error), 200)
        raise UsageError(f"The {name} is not valid: {cause}. Its fields are: {', '.join(fields)}.") from None


def message(sent: Message) -> Json:
    content = sent.content or ("" if sent.payload is None else msgspec.json.encode(sent.payload).decode())
    return {"sender": sent.sender, "recipient": sent.recipient, "content": content, "role": sent.role}


def queues(state: State) -> Json:
    """Each agent's mail: what its present turn has read, which is `active`, and then what waits."""
    return {
        name: [
            {**message(mail), "active": active}
            for active, mails in ((True, agent.turn_mail), (False, agent.inbox))
            for mail in mails
        ]
        for name, agent in state.agents.items()
    }


def permissions(state: State) -> Json:
    """The protocol has no "*", so each agent is listed with the rules that hold for it."""
    rules: dict[str, dict[str, Permission]] = {}
    for (agent, tool), value in state.permissions.items():
        for name in state.agents if agent == EVERYONE else [agent]:
            if rules.setdefault(name, {}).get(tool) != "deny":
                rules[name][tool] = value
    confirmable = {name: _confirmable_tools(agent.profile) for name, agent in state.agents.items()}
    return {"permissions": rules, "confirmable_tools": confirmable}


def _confirmable_tools(profile: Profile) -> list[Json]:
    functions = (schema["function"] for schema in profile.schemas)
    return [
        {"name": function["name"], "description": function.get("description", "")}
        for function in functions
        if function["name"] in profile.confirmable
    ]
