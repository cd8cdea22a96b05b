"""Move each parameter's description out of a docstring, and keep every other word of it."""

import re
import textwrap
from collections.abc import Collection

_HEADING = re.compile(
    r"(?:(?:keyword|other) )?(?:args|arguments|parameters|params|attributes|参数) ?[:：]?", re.IGNORECASE
)
_GAP = re.compile(r"\n(?: *\n){2,}")
_UNDERLINE = re.compile(r"-{3,}")
# `city (str): text`, with or without a bullet, and with a dash for the colon.
_GOOGLE = re.compile(r"(?:[-*] +)?[`*]*(?P<names>\w+)[`*]*\s*(?:\(.*?\)\s*)?(?:[:：]|[-–—]+ )(?P<text>.*)")
# `city, town : str`, with the text on the lines below.
_NUMPY = re.compile(r"(?P<names>\w+(?:, *\w+)*)(?: *:.*)?(?P<text>)")
# `:param str city: text`, or `@param city: text`. These need no heading.
_SPHINX = re.compile(
    r"[:@](?P<field>param|parameter|arg|argument|key|keyword|type) (?:[^:]* )?(?P<names>\w+) ?:(?P<text>.*)"
)


def split_docstring(doc: str, names: Collection[str]) -> tuple[str, dict[str, str]]:
    """Return what `doc` says apart from the parameters `names`, and what it says of each of those.

    It reads the Google, NumPy and Sphinx styles. What it does not recognise stays where it was.
    """
    lines = doc.splitlines()
    kept: list[str] = []
    notes: dict[str, str] = {}
    at = 0
    while at < len(lines):
        if _HEADING.fullmatch(lines[at].strip()):
            rest, at = _read_section(lines, at, names, notes)
        else:
            rest, at = _read_entry(lines, at, _SPHINX, names, notes)
        kept += rest
    return (_GAP.sub("\n\n", "\n".join(kept)) if notes else doc).strip(), notes


def _read_section(
    lines: list[str], start: int, names: Collection[str], notes: dict[str, str]
) -> tuple[list[str], int]:
    """Take the notes from the section at `start`. Return the lines that are left of it, and its end."""
    is_numpy = start + 1 < len(lines) and _UNDERLINE.fullmatch(lines[start + 1].strip())
    form, at = (_NUMPY, start + 2) if is_numpy else (_GOOGLE, start + 1)
    heading, depth = lines[start:at], _indent(lines[start])
    left: list[str] = []
    while at < len(lines):
        line = lines[at]
        if line.strip() and _indent(line) <= depth and not _continues_section(lines, at, form, names):
            break
        rest, at = _read_entry(lines, at, form, names, notes)
        left += rest
    return (heading + left if "".join(left).strip() else [""]), at


def _continues_section(lines: list[str], at: int, form: re.Pattern[str], names: Collection[str]) -> bool:
    """Tell an entry that is no deeper than its heading from the prose or the heading that follows."""
    entry = form.fullmatch(lines[at].strip())
    if entry is None or (at + 1 < len(lines) and _UNDERLINE.fullmatch(lines[at + 1].strip())):
        return False
    follows_entry = lines[at - 1].strip() and (form is _NUMPY or entry["text"].strip())
    return bool(follows_entry) or entry["names"].split(",")[0] in names


def _read_entry(
    lines: list[str], start: int, form: re.Pattern[str], names: Collection[str], notes: dict[str, str]
) -> tuple[list[str], int]:
    """Like `_read_section`, for one line and, if it begins an entry, the deeper lines below it."""
    entry = form.fullmatch(lines[start].strip())
    if entry is None:
        return [lines[start]], start + 1
    end = start + 1
    while end < len(lines) and (not lines[end].strip() or _indent(lines[end]) > _indent(lines[start])):
        end += 1
    while not lines[end - 1].strip():
        end -= 1
    about = re.split(", *", entry["names"])
    if not all(name in names for name in about) or (form is _NUMPY and end == start + 1):
        return lines[start:end], end
    if entry.groupdict().get("field") != "type":  # The schema has the type.
        below = textwrap.dedent("\n".join(lines[start + 1 : end]))
        for name in about:
            notes[name] = f"{notes.get(name, '')}\n{entry['text'].strip()}\n{below}".strip()
    return [], end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
