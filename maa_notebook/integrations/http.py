"""Addresses that may hold secrets, and JSON over HTTP."""

import ipaddress
import json
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import SplitResult

from ..core.frozen import Json
from ..core.secrets import redact
from ..core.text import clip


def origin(url: SplitResult) -> str:
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}"


def base_of(url: SplitResult) -> str:
    """Return the address without its login, query or last slash."""
    return origin(url) + url.path.rstrip("/")


def is_loopback(url: SplitResult) -> bool:
    try:
        return ipaddress.ip_address(url.hostname or "").is_loopback
    except ValueError:
        return url.hostname == "localhost"


class Answer(NamedTuple):
    status: int
    text: str

    @property
    def data(self) -> Any:
        try:
            return json.loads(self.text)
        except ValueError:
            return None

    def __str__(self) -> str:
        return f"HTTP {self.status} {clip(' '.join(redact(self.text).split()), 300)}".strip()


async def request(url: str, body: Json | None, headers: Mapping[str, str]) -> Answer:
    """POST `body`, or GET if there is none, and wait for the answer however long it takes.

    Raises `ConnectionRefusedError` if nothing was sent, and another `ConnectionError` if it may have been.
    """
    import aiohttp

    try:
        async with aiohttp.request(
            "GET" if body is None else "POST",
            url,
            json=body,
            headers=headers,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(sock_connect=30),
        ) as response:
            return Answer(response.status, await response.text(errors="replace"))
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        raise ConnectionRefusedError(str(error)) from None
    except aiohttp.ClientError as error:
        raise ConnectionError(str(error)) from None
