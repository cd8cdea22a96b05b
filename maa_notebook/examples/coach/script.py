"""Stand-ins for a model. They advise from the facts in the last line of their prompt."""

import json
from collections.abc import Callable

from ...core.frozen import Json
from ..scripting import Conversation, Script
from .phrases import Phrasebook

Adviser = Callable[[Json, Phrasebook], tuple[str, str]]


def speaking(adviser: Adviser, say: Phrasebook) -> Script:
    def reply(seen: Conversation) -> str:
        try:
            return "\n\n".join(adviser(json.loads(seen.instruction.rpartition("\n")[2]), say))
        except (ValueError, KeyError, TypeError):
            return "I am a script, and can advise only on the facts of a board."

    return reply


def economy(facts: Json, say: Phrasebook) -> tuple[str, str]:
    return say(f"gold_{facts['phase']}"), say(f"stars_{facts['stars']}")


def power(facts: Json, say: Phrasebook) -> tuple[str, str]:
    carries = facts["no_item_carries"]
    items = say("equip", names=say.listing(carries)) if carries else say("equipped")
    if not facts["near_tiers"]:
        return items, say("no_near_tier")
    gap, trait = min((near["next_tier"] - near["count"], near["trait"]) for near in facts["near_tiers"])
    return items, say("add_units", trait=trait, gap=gap)


def position(facts: Json, say: Phrasebook) -> tuple[str, str]:
    carries, thin = facts["carries_in_front"] + facts["carries_in_back"], facts["thin_lines"]
    return (
        say("shelter", names=say.listing(carries)) if carries else say("no_carries"),
        say("reinforce", line=say(thin[0])) if thin else say("balanced"),
    )
