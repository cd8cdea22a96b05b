"""Everything that can happen. `env.on` takes a class from here or its `type`, such as "message_sent"."""

import json
import re
from time import time as now
from typing import Any, Literal

from msgspec import Struct, field

from .frozen import Json
from .images import Image
from .messages import Message
from .replies import ChunkKind, Reply, ToolCall, Usage

StepKind = Literal["model", "tools", "compact"]
ToolStatus = Literal["done", "failed", "denied", "timeout", "interrupted", "unknown"]
RunStatus = Literal["ok", "error", "timeout"]
PauseReason = Literal[
    "user", "limit", "breakpoint", "stop_button", "superseded", "forked", "loaded", "missing", "log", "rule"
]
Permission = Literal["allow", "deny"]
Policy = Literal["ask", "allow", "deny"]


def snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=snake_case):
    time: float = field(default_factory=now)

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


# The room.


class SettingsChanged(Event, frozen=True):
    changes: Json


class PermissionChanged(Event, frozen=True):
    agent: str
    tool: str
    value: Permission | None


class Paused(Event, frozen=True):
    reason: PauseReason = "user"
    detail: str = ""
    agent: str | None = None


class Resumed(Event, frozen=True):
    keeps_mail_held: bool = False


class Reopened(Event, frozen=True):
    """The log goes on in a fork or after a load, with no running step and no unused yes."""

    keeps_breakpoints: bool = False


class BreakpointSet(Event, frozen=True):
    id: int
    agent: str | None
    tool: str | None
    topic: str | None
    when: str | None


class BreakpointCleared(Event, frozen=True):
    id: int


class OrchestrationStarted(Event, frozen=True):
    in_rounds: bool


class OrchestrationEnded(Event, frozen=True):
    pass


class MessageSent(Event, frozen=True):
    """With a `call`, this is also the result of the `send_message` call that sent it."""

    message: Message
    recipients: tuple[str, ...]
    call: str | None = None
    result: str = ""
    own: bool = False  # done by the agent's `run` or handler, and not for it by a cell


class Profile(Struct, frozen=True, omit_defaults=True):
    """What the log knows of an agent's set-up. Models and functions appear by name."""

    model: str = ""
    scripted: bool = False
    system_prompt: str = ""
    tools: tuple[str, ...] = ()
    confirmable: tuple[str, ...] = ()
    own_tools: tuple[str, ...] = ()  # another agent has a different function of the same name
    schemas: tuple[Json, ...] = ()
    peers: tuple[str, ...] | None = None
    topics: tuple[str, ...] = ()
    before_call: str | None = None
    auto_compact: bool = False
    broadcast: bool = True
    output: str | None = None
    output_prompt: str = ""
    coded: bool = False  # a BaseAgent


class AgentAdded(Event, frozen=True):
    """Replaces any agent of the same name."""

    agent: str
    profile: Profile
    usage: Usage = Usage()
    last_text: str = ""


class AgentRemoved(Event, frozen=True):
    agent: str
    unread: tuple[int, ...] = ()


# One agent.


class AgentEvent(Event, frozen=True):
    agent: str


class AgentChanged(AgentEvent, frozen=True):
    trait: str
    changes: Json  # to the profile


class HistoryEdited(AgentEvent, frozen=True):
    """`messages` replace `[start:stop]`, which leaves `calls` without a result."""

    start: int
    stop: int
    messages: tuple[Json, ...]
    calls: tuple[ToolCall, ...]


class InboxEdited(AgentEvent, frozen=True):
    """`messages` replace `[start:stop]`."""

    start: int
    stop: int
    messages: tuple[Message, ...]
    taken: bool = False  # What left the inbox was read by code, not dropped.
    own: bool = False  # as in `MessageSent`


class MailHeld(AgentEvent, frozen=True):
    pass


class Retried(AgentEvent, frozen=True):
    pass


class Interrupted(AgentEvent, frozen=True):
    text: str = ""
    reasoning: str = ""
    calling: str = ""  # the tool calls that were being streamed


class Suspended(AgentEvent, frozen=True):
    """The running step goes back in the queue. A model call starts again, and a batch goes on."""

    text: str = ""
    reasoning: str = ""
    calling: str = ""


class CompactionRequested(AgentEvent, frozen=True):
    halvings: int = 0  # how often the text to summarise has itself been too long


# An agent written in code.


class RunStarted(AgentEvent, frozen=True):
    task: str
    form: Literal["text", "json", "other"] = "text"

    @property
    def value(self) -> Any:
        return json.loads(self.task) if self.form == "json" else self.task


class RunFinished(AgentEvent, frozen=True):
    status: RunStatus
    text: str
    error: str | None = None
    abandoned: bool = False  # ended from outside, not by its own code


class Asked(AgentEvent, frozen=True):
    prompt: str
    images: tuple[Image, ...] = ()
    own: bool = False  # as in `MessageSent`


class WaitStarted(AgentEvent, frozen=True):
    topic: str


class WaitEnded(AgentEvent, frozen=True):
    topic: str
    message: int | None = None  # what `wait_for` returned
    own: bool = False  # as in `MessageSent`


# A model step.


class ModelCallStarted(AgentEvent, frozen=True):
    mail: tuple[int, ...] = ()
    summary: bool = False


class ListPatch(Struct, frozen=True):
    length: int
    changed: dict[int, Any]


class RequestSent(AgentEvent, frozen=True):
    """How the body differs from this agent's previous one."""

    fields: Json
    lists: dict[str, ListPatch]
    dropped: tuple[str, ...] = ()
    whole: bool = False  # It has no previous one.


class ModelCallRetrying(AgentEvent, frozen=True):
    error: str
    delay: float


class ModelCallFinished(AgentEvent, frozen=True):
    reply: Reply
    first_chunk_time: float | None = None
    summarises: int = 0  # how many of the oldest messages this reply replaces
    rejection: str | None = None  # why it is not the structured output that was asked for
    last_try: bool = False
    error: str | None = None  # why the reply, though paid for, is no answer


class ModelCallFailed(AgentEvent, frozen=True):
    error: str
    overflow: bool = False
    text: str = ""
    reasoning: str = ""
    calling: str = ""


# A tools step.


class BatchStarted(AgentEvent, frozen=True):
    pass


class ConfirmationAsked(AgentEvent, frozen=True):
    id: int
    call: str
    tool: str
    arguments: Json


class ConfirmationAnswered(AgentEvent, frozen=True):
    id: int
    call: str
    allowed: bool
    reason: str = ""
    arguments: str | None = None  # JSON that replaces what the model wrote


class ToolStarted(AgentEvent, frozen=True):
    call: str


class ToolFinished(AgentEvent, frozen=True):
    call: str
    status: ToolStatus
    result: str
    output: str = ""
    still_running: bool = False
    images: tuple[Image, ...] = ()


class ToolOutlived(Event, frozen=True):
    """The real outcome of a sync tool that ran on after an interrupt or a timeout."""

    agent: str
    call: str
    status: ToolStatus
    result: str
    images: tuple[Image, ...] = ()
    output: str = ""


class Chunk(Event, frozen=True):
    """A piece of a reply or of a tool's printed output. Listeners hear it, but it is never logged."""

    agent: str
    kind: ChunkKind
    text: str


class Forked(Event, frozen=True):
    """`env.forks` has grown. Listeners hear it, but a fork leaves its parent's log untouched."""


EVENT_TYPES: dict[str, type[Event]] = {
    snake_case(cls.__name__): cls
    for cls in (*Event.__subclasses__(), *AgentEvent.__subclasses__())
    if cls is not AgentEvent
}
