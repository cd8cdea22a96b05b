"""JSON as a person reads it, for pages with no script. `js/src/markdown/json.ts` does the same in a view."""

import json
import re

_JSON_START = re.compile(r'\s*(?:\{\s*"|\[[\s\[\d.,-]*[{"]|")')
_ESCAPE = re.compile(r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|\\\\")


def readable(text: str) -> str:
    r"""Return JSON with 绿茶 for `\u7eff\u8336`. Invisible characters and other text stay as they are."""
    return _ESCAPE.sub(_unescape, text) if "\\u" in text and _JSON_START.match(text) else text


def _unescape(escape: re.Match[str]) -> str:
    character: str = json.loads(f'"{escape[0]}"')
    return character if character.isprintable() and not character.isascii() else escape[0]
