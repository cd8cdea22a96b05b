"""What an endpoint turns out to need in a request, learned from the words of its refusals."""

import re
from enum import Enum

from .failures import Cause, Failure

_DEMANDS = r"(missing|must be (passed|provided|sent|included)|is required|field required)"


def _demanded(field: str) -> str:
    return rf"{field}.{{0,120}}{_DEMANDS}|{_DEMANDS}.{{0,60}}{field}"


class Quirk(Enum):
    """Each value is a pattern for the refusal that teaches it. They are tried in this order."""

    NEEDS_REASONING_CONTENT = _demanded("reasoning_content")
    NEEDS_THOUGHT_SIGNATURE = _demanded("thought.?signature")
    NO_REASONING_CONTENT = r"reasoning_content"
    NO_REASONING_DETAILS = r"reasoning_details"
    NO_EXTRA_CONTENT = r"extra_content"
    NO_STREAM_OPTIONS = r"stream_options|include_usage"
    NO_REASONING_ITEMS = (
        r"could not be (verified|decrypted)|invalid_encrypted_content|item.{0,80}\brs_|type .reasoning"
    )
    NO_INCLUDE = r"encrypted.content|[\"'`]include\b"
    NO_REASONING_SUMMARY = r"reasoning.summar"
    NO_REASONING = r"[\"'`.]reasoning\\?[\"'`:]|(field|property|parameter|argument)\W+reasoning\b"
    NO_USER_AFTER_TOOL = r"\buser\b.{0,40}(after|follow).{0,30}\btool\b"
    ALTERNATING_ROLES = r"must alternate|should alternate|(successive|consecutive) (user|assistant|messages)"
    NO_SYSTEM_ROLE = r"system (role|messages?) (is |are )?not supported|developer instruction is not enabled"
    SHORT_CALL_IDS = r"call.?ids?.{0,120}(length (of )?9|9 char|too long|maximum length|match pattern)"


Quirks = frozenset[Quirk]


def lessons(failure: Failure, known: Quirks) -> list[Quirk]:
    """Return the quirks, beyond those known, that could explain a failure."""
    # llama.cpp reports a chat template's complaint as a server error.
    if failure.cause not in (Cause.REFUSED, Cause.PASSING, Cause.NOT_FOUND):
        return []
    named = [quirk for quirk in Quirk if re.search(quirk.value, failure.said, re.DOTALL)]
    if Quirk.NEEDS_REASONING_CONTENT in named:
        named.remove(Quirk.NO_REASONING_CONTENT)
    if Quirk.NEEDS_THOUGHT_SIGNATURE in named and Quirk.NO_EXTRA_CONTENT in named:
        named.remove(Quirk.NO_EXTRA_CONTENT)
    return [quirk for quirk in named if quirk not in known]
