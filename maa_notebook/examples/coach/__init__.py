"""A Teamfight Tactics coach: three experts compute facts in code, share them, and ask a model for advice."""

from .board import Board, load_board
from .drawing import draw
from .experts import EconomyAgent, PositionAgent, PowerAgent
from .samples import SAMPLE_BOARDS, SAMPLE_TIERS
from .team import Coach

__all__ = [
    "SAMPLE_BOARDS",
    "SAMPLE_TIERS",
    "Board",
    "Coach",
    "EconomyAgent",
    "PositionAgent",
    "PowerAgent",
    "draw",
    "load_board",
]
