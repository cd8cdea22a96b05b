"""Where an MCP server is: behind a command or at a URL."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import DefinitionError, UsageError
from ...llm.credentials import checked_url, hide_keys
from ..http import origin


@dataclass(frozen=True, repr=False)
class Command:
    label: str  # The only part that is shown: arguments and paths may hold keys.
    words: list[str]
    env: dict[str, str]
    cwd: Path | None


@dataclass(frozen=True, repr=False)
class Remote:
    label: str
    url: str
    headers: dict[str, str]


def target_of(
    server: object, env: object, cwd: str | os.PathLike[str] | None, headers: object
) -> Command | Remote:
    if isinstance(server, str) and re.match(r"\s*\w+://", server):
        if env or cwd:
            raise UsageError("env and cwd are for a command. A server at a URL takes headers.")
        url, sent = checked_url(server, "The MCP server's URL"), _strings(headers, "headers")
        if not all(re.fullmatch(r"[ -~]*", text) for pair in sent.items() for text in pair):
            raise UsageError("A header has a line break or a character outside ASCII. Copy it again.")
        return Remote(f"the MCP server at {origin(url)}", url.geturl(), sent)
    words = server if isinstance(server, Sequence) and not isinstance(server, str) else ()
    if not words or not all(isinstance(word, str | os.PathLike) for word in words):
        raise DefinitionError(
            'server is a command as a list of strings, such as ["python", "server.py"], or a URL that starts '
            "with http:// or https://."
        )
    if headers:
        raise UsageError("headers are for a server at a URL. A command takes env.")
    label = f"the MCP server run by {Path(words[0]).name}"
    folder = None if cwd is None else Path(cwd).expanduser().absolute()
    return Command(label, list(map(os.fspath, words)), _strings(env, "env"), folder)


def _strings(values: object, what: str) -> dict[str, str]:
    values = {} if values is None else values
    if not (isinstance(values, Mapping) and all(isinstance(x, str) for pair in values.items() for x in pair)):
        raise DefinitionError(f"{what} must be a dict of strings. Is one of its values None or a number?")
    hide_keys(values)
    return dict(values)
