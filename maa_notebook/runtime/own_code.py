"""Tell a `BaseAgent`'s own `run` and handlers from a cell that calls its methods, for a replay's sake."""

from collections.abc import Callable
from contextvars import ContextVar

running_code_of: ContextVar[str | None] = ContextVar("running_code_of", default=None)


def is_own_code(agent: str) -> bool:
    return running_code_of.get() == agent


def call_as(agent: str | None, fn: Callable[..., object], *args: object) -> object:
    token = running_code_of.set(agent)
    try:
        return fn(*args)
    finally:
        running_code_of.reset(token)
