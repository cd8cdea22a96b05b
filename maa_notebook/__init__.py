"""Build a team of LLM agents in Jupyter, watch it work, and pause, step and poke it."""

from typing import Any

from .core.errors import MaaError
from .core.limits import Limits
from .core.messages import Message
from .core.spelling import unknown_attribute
from .llm import LLM, ScriptedLLM
from .runtime.agent import Agent
from .runtime.bus import MessageBus
from .runtime.environment import MultiAgentEnvironment
from .runtime.tools import tool

__all__ = [
    "LLM",
    "Agent",
    "Limits",
    "MaaError",
    "Message",
    "MessageBus",
    "MultiAgentEnvironment",
    "ScriptedLLM",
    "tool",
]


def load_ipython_extension(shell: Any) -> None:
    from .ui import extension

    extension.load(shell)


def unload_ipython_extension(shell: Any) -> None:
    from .ui import extension

    extension.unload(shell)


def __getattr__(name: str) -> object:
    raise unknown_attribute(__name__, name, __all__)
