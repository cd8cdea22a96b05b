"""The rules of the game, as the coach applies them. No model is involved."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from .board import Board, Champion, Tiers

Phase = Literal["early", "mid", "late"]

FIRST_FRONT_ROW = 3
FEWEST_IN_A_LINE = 2
NEAR_A_TIER = 2  # units


@dataclass(frozen=True)
class Economy:
    phase: Phase
    avg_star: float
    stars: Literal["low", "fair", "good"]


@dataclass(frozen=True)
class NearTier:
    trait: str
    count: int
    next_tier: int


@dataclass(frozen=True)
class Power:
    phase: Phase
    carry_cost: int  # the least that a carry costs in this phase
    no_item_carries: list[str]
    near_tiers: list[NearTier]
    unknown_traits: list[str]  # not in the table of tiers


@dataclass(frozen=True)
class Formation:
    front: int
    back: int
    thin_lines: list[str]  # "front", "back"
    carries_in_front: list[str]
    carries_in_back: list[str]


def economy(board: Board) -> Economy:
    phase: Phase = "early" if board.team_size <= 5 else "mid" if board.team_size <= 7 else "late"
    average = fmean(champion.star for champion in board.champions)
    return Economy(phase, average, "low" if average < 1.5 else "good" if average >= 2.2 else "fair")


def power(board: Board, phase: Phase, tiers: Tiers) -> Power:
    carry_cost = 3 if phase == "late" else 4
    carries = [c.name for c in board.champions if c.cost >= carry_cost and not c.items]
    near = [
        NearTier(trait.name, trait.count, min(reachable))
        for trait in board.traits
        if (
            reachable := [tier for tier in tiers.get(trait.name, ()) if 0 < tier - trait.count <= NEAR_A_TIER]
        )
    ]
    return Power(phase, carry_cost, carries, near, [t.name for t in board.traits if t.name not in tiers])


def formation(board: Board, no_item_carries: list[str]) -> Formation:
    def carries_among(line: list[Champion]) -> list[str]:
        # A board can hold two copies of a champion, of which one has items.
        return [c.name for c in line if c.name in no_item_carries and not c.items]

    front = [c for c in board.champions if c.position.row >= FIRST_FRONT_ROW]
    back = [c for c in board.champions if c.position.row < FIRST_FRONT_ROW]
    thin = [name for name, line in (("front", front), ("back", back)) if len(line) < FEWEST_IN_A_LINE]
    return Formation(len(front), len(back), thin, carries_among(front), carries_among(back))
