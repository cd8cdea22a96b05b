"""Show where a replay parts from its recording."""

import difflib
import json
from itertools import islice
from typing import Any

from ..core.errors import ReplayMismatch
from ..core.frozen import for_log

MOST_LINES = 200


def mismatch(position: int, agent: str, what: str, recorded: Any, now: Any) -> ReplayMismatch:
    lines = difflib.unified_diff(_lines(recorded), _lines(now), "recorded", "now", lineterm="")
    diff = "\n".join(islice(lines, MOST_LINES))
    error = ReplayMismatch(
        f"{agent}'s {what} differs from the recording at event {position}. "
        f"Undo the change, or record the run again.\n{diff}"
    )
    error.position, error.agent, error.diff = position, agent, diff
    return error


def _lines(value: Any) -> list[str]:
    """Break long texts too, so that one changed line of a prompt shows as one line."""
    text = json.dumps(for_log(value), indent=1, sort_keys=True, ensure_ascii=False)
    lines = text.replace("\\n", "\\n\n").split("\n")
    return [line[start : start + 400] for line in lines for start in range(0, len(line), 400)]
