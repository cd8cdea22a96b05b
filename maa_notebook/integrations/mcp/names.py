"""MCP allows tool names that model endpoints refuse."""

import itertools
from collections.abc import Iterable

from ...core.replies import SEND_MESSAGE
from ...tools.tool import LONGEST_NAME, NOT_IN_A_NAME


def tool_names(theirs: Iterable[str], prefix: str) -> dict[str, str]:
    """Give each name a distinct, acceptable one. Permissions go by name, so the server's order has no say."""
    wanted = {name: NOT_IN_A_NAME.sub("_", prefix + name)[:LONGEST_NAME] or "tool" for name in theirs}
    ours, taken, spoken_for = {}, {SEND_MESSAGE}, set(wanted.values())
    for name in sorted(wanted, key=lambda name: (wanted[name] != prefix + name, name)):
        stem = wanted[name]
        numbered = (f"{stem[: LONGEST_NAME - 1 - len(str(n))]}_{n}" for n in itertools.count(2))
        free = (other for other in numbered if other not in taken and other not in spoken_for)
        ours[name] = next(free) if stem in taken else stem
        taken.add(ours[name])
    return {name: ours[name] for name in wanted}
