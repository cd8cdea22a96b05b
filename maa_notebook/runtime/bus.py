"""The message bus."""

from collections.abc import Callable
from contextvars import ContextVar

from ..core import routing
from ..core.errors import DefinitionError, StateError, UsageError
from ..core.events import InboxEdited, MessageSent
from ..core.messages import Message
from ..core.spelling import Strict, spelled
from ..core.text import count
from .log import Log, Unsubscribe
from .own_code import is_own_code

LONGEST_CASCADE = 100_000
cascade_so_far: ContextVar[int] = ContextVar("cascade_so_far", default=0)  # through async handlers


def post(log: Log, message: Message) -> Message:
    with log as state:
        if log.rehearsing:
            return message
        if log.cascade + cascade_so_far.get() > LONGEST_CASCADE:
            raise StateError(
                f"Handlers have published {LONGEST_CASCADE:,} messages in answer to each other, so this one "
                "is refused. Give them a condition on which to stop."
            )
        recipients = routing.recipients(state, message)
        message = routing.stamped(state, message)
        log.append(MessageSent(message, recipients, own=is_own_code(message.sender)))
    return message


@spelled
class MessageBus(Strict):
    """Carries an environment's messages, as `env.bus`. Every method is safe from any thread."""

    def __init__(self, log: Log | None = None) -> None:
        self._log = log or Log()

    def put(self, message: Message) -> Message:
        """Fill the recipients' inboxes, and return the message as stamped by the bus."""
        if not isinstance(message, Message):
            raise DefinitionError(
                f"put() takes a Message, not {type(message).__name__}. To instruct, use env.predict(text)."
            )
        return post(self._log, message)

    def history(self, limit: int | None = None) -> list[Message]:
        """Return all messages, or the last `limit`, oldest first."""
        if limit is not None and not (isinstance(limit, int) and limit >= 0):
            raise UsageError(f"limit must be a whole number from 0, or None for all: {limit!r}.")
        with self._log as state:
            return state.messages[0 if limit is None else max(len(state.messages) - limit, 0) :]

    def add_listener(self, fn: Callable[[Message], object]) -> Unsubscribe:
        """Call `fn` with each message from now on. Returns a function that stops it."""
        return self._listen(fn, lambda _message: True)

    def subscribe(self, agent_name: str, topic: str, fn: Callable[[Message], object]) -> Unsubscribe:
        """Call `fn` with each message on `topic` that may reach the agent, so never with its own."""
        state = self._log.state
        return self._listen(
            fn,
            lambda message: (
                message.topic == topic
                and message.sender != agent_name
                and message.recipient in (None, agent_name)
                and routing.may_write(state, message, agent_name)
            ),
        )

    def get_messages(self, agent_name: str) -> list[Message]:
        """Empty the agent's inbox and return what it held."""
        with self._log as state:
            messages = list(state.agent(agent_name).inbox)
            if messages:
                own = is_own_code(agent_name)
                self._log.append(InboxEdited(agent_name, 0, len(messages), (), taken=True, own=own))
        return messages

    def _listen(self, fn: Callable[[Message], object], wanted: Callable[[Message], bool]) -> Unsubscribe:
        if not callable(fn):
            raise DefinitionError(f"A listener must be a function of the message, not {type(fn).__name__}.")
        return self._log.listen(MessageSent, lambda sent: fn(sent.message) if wanted(sent.message) else None)

    def __repr__(self) -> str:
        return f"<MessageBus: {count(len(self._log.state.messages), 'message')}>"
