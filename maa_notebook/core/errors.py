"""Every exception that this package raises.

MaaError
├── UsageError           a bad value; also a ValueError
│   └── UnknownName      no such agent or key; also a KeyError
├── DefinitionError      a bad keyword, type or tool signature; also a TypeError
├── StateError           a call that cannot work here or now; also a RuntimeError
├── ReplayMismatch       a replay parted from its recording
└── ModelError           a model call failed for good
    └── ContextOverflow  the request is longer than the model's context
"""


class MaaError(Exception):
    """The message names the cause and the next step."""


class UsageError(MaaError, ValueError):
    pass


class UnknownName(UsageError, KeyError):
    # KeyError would print the sentence in quotes.
    __str__ = Exception.__str__


class DefinitionError(MaaError, TypeError):
    pass


class StateError(MaaError, RuntimeError):
    pass


class ReplayMismatch(MaaError):
    position: int  # in the recording's `events`
    agent: str
    diff: str


class ModelError(MaaError):
    pass


class ContextOverflow(ModelError):
    pass


def describe(error: BaseException) -> str:
    """Put an exception in one line of prose. Ours are whole sentences already."""
    if isinstance(error, MaaError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
