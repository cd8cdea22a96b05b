"""Who may use a console."""

import re
import secrets
from urllib.parse import urlencode, urlsplit

from ..core.errors import UsageError
from ..core.secrets import remember

LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
_TOKEN = re.compile(r"[!-~]{1,512}")  # what a header can carry


class Access:
    def __init__(self, token: str | None, host: str, allowed_hosts: tuple[str, ...]) -> None:
        if token is None:
            token = secrets.token_urlsafe(32)
        elif not (isinstance(token, str) and _TOKEN.fullmatch(token)):
            raise UsageError(
                "A token is a string of 1 to 512 ASCII characters, without spaces or line breaks. "
                "Leave it out to get a random one."
            )
        remember(token)
        self.token, self.query = token, urlencode({"token": token})
        self._named_hosts = frozenset(map(_checked_host, allowed_hosts))
        self._hosts = LOOPBACK | {host.lower()} | self._named_hosts
        self._tickets: set[str] = set()

    def is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(errors="replace"), self.token.encode())

    def allows_host(self, header: str, local_address: str) -> bool:
        """Any port passes, for a tunnel's sake: it is the name that gives away a rebound domain."""
        name = _host_name(f"//{header}")
        return name in self._hosts or name == local_address

    def allows_origin(self, origin: str, host_header: str) -> bool:
        """Only the console's own page passes. One on another port of this computer is a stranger."""
        own = (f"{scheme}://{host_header.lower()}" for scheme in ("http", "https"))
        return origin.lower() in own or _host_name(origin) in self._named_hosts

    def new_ticket(self) -> str:
        """Return a secret that a browser can exchange for the token, once."""
        ticket = secrets.token_urlsafe(16)
        self._tickets.add(ticket)
        return ticket

    def redeem(self, ticket: str) -> bool:
        valid = ticket in self._tickets
        self._tickets.discard(ticket)
        return valid

    def void_tickets(self) -> None:
        self._tickets.clear()


def _host_name(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


def _checked_host(name: str) -> str:
    if "*" in name or _host_name(f"//{name}") != name.lower():
        raise UsageError(
            f"allowed_hosts takes plain names such as 'lab.example.org', with no scheme, port or "
            f"wildcard, not {name!r}."
        )
    return name.lower()
