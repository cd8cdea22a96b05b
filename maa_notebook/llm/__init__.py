"""Models: any OpenAI-compatible endpoint, a model on this computer, or a script."""

from .model import LLM
from .scripted import ScriptedLLM

__all__ = ["LLM", "ScriptedLLM"]
