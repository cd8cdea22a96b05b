"""Build a team of LLM agents in Jupyter, watch it work, and pause, step, poke, fork and replay it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core.errors import MaaError as MaaError
    from .core.errors import ReplayMismatch as ReplayMismatch
    from .core.limits import Limits as Limits
    from .core.messages import Message as Message
    from .llm import LLM as LLM
    from .llm import ScriptedLLM as ScriptedLLM
    from .runs.comparison import compare as compare
    from .runs.sweeps import last_sweep as last_sweep
    from .runs.sweeps import sweep as sweep
    from .runs.sweeps import sweep_sync as sweep_sync
    from .runtime.agent import Agent as Agent
    from .runtime.base_agent import BaseAgent as BaseAgent
    from .runtime.bus import MessageBus as MessageBus
    from .runtime.environment import MultiAgentEnvironment as MultiAgentEnvironment
    from .runtime.orchestrator import AgentOrchestrator as AgentOrchestrator
    from .runtime.results import Result as Result
    from .runtime.steps import Step as Step
    from .runtime.topologies import pipeline as pipeline
    from .runtime.topologies import ring as ring
    from .runtime.topologies import star as star
    from .tools.tool import tool as tool
    from .web.console import MultiAgentWeb as MultiAgentWeb

# Each name loads its module on first use, so that a program pays only for what it takes.
_NAMES_IN = {
    ".core.errors": ["MaaError", "ReplayMismatch"],
    ".core.limits": ["Limits"],
    ".core.messages": ["Message"],
    ".llm": ["LLM", "ScriptedLLM"],
    ".runs.comparison": ["compare"],
    ".runs.sweeps": ["last_sweep", "sweep", "sweep_sync"],
    ".runtime.agent": ["Agent"],
    ".runtime.base_agent": ["BaseAgent"],
    ".runtime.bus": ["MessageBus"],
    ".runtime.environment": ["MultiAgentEnvironment"],
    ".runtime.orchestrator": ["AgentOrchestrator"],
    ".runtime.results": ["Result"],
    ".runtime.steps": ["Step"],
    ".tools.tool": ["tool"],
    ".runtime.topologies": ["pipeline", "ring", "star"],
    ".web.console": ["MultiAgentWeb"],
}
_MODULE_OF = {name: module for module, names in _NAMES_IN.items() for name in names}


def load_ipython_extension(shell: Any) -> None:
    from .ui import extension

    extension.load(shell)


def unload_ipython_extension(shell: Any) -> None:
    from .ui import extension

    extension.unload(shell)


# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __dir__():
        return __all__

    def __getattr__(name):
        if name not in _MODULE_OF:
            from .core.spelling import unknown_attribute

            raise unknown_attribute(__name__, name, __all__)
        globals()[name] = getattr(importlib.import_module(_MODULE_OF[name], __name__), name)
        return globals()[name]
