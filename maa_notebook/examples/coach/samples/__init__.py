"""Model-written samples. Their champions, items, traits and tiers are invented, and of no real game set."""

from pathlib import Path

SAMPLE_BOARDS = {phase: Path(__file__).with_name(f"{phase}.json") for phase in ("early", "mid", "late")}

# The numbers of units at which each trait gains a tier.
SAMPLE_TIERS = {
    "Bulwark": [2, 4, 6],
    "Emberkin": [3, 5, 7],
    "Longshot": [2, 4],
    "Runeweaver": [2, 5, 8],
    "Tidecaller": [3, 6, 9],
}
