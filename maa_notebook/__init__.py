"""Build a team of LLM agents in Jupyter, watch it work, and pause, step and poke it."""

from typing import Any

from .core.errors import MaaError, ReplayMismatch
from .core.limits import Limits
from .core.messages import Message
from .core.spelling import unknown_attribute
from .llm import LLM, ScriptedLLM
from .runs.comparison import compare
from .runs.sweeps import last_sweep, sweep, sweep_sync
from .runtime.agent import Agent
from .runtime.base_agent import BaseAgent
from .runtime.bus import MessageBus
from .runtime.environment import MultiAgentEnvironment
from .runtime.orchestrator import AgentOrchestrator
from .runtime.results import Result
from .runtime.steps import Step
from .runtime.tools import tool
from .runtime.topologies import pipeline, ring, star
from .web.console import MultiAgentWeb

__all__ = [
    "LLM",
    "Agent",
    "AgentOrchestrator",
    "BaseAgent",
    "Limits",
    "MaaError",
    "Message",
    "MessageBus",
    "MultiAgentEnvironment",
    "MultiAgentWeb",
    "ReplayMismatch",
    "Result",
    "ScriptedLLM",
    "Step",
    "compare",
    "last_sweep",
    "pipeline",
    "ring",
    "star",
    "sweep",
    "sweep_sync",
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
