"""The Feishu or Lark app as which both directions log in."""

import os
from dataclasses import dataclass, field

from ...core import secrets
from ...core.errors import UsageError
from ...llm.credentials import checked_url
from ..http import base_of

FEISHU = "https://open.feishu.cn"


@dataclass(frozen=True)
class App:
    id: str
    secret: str = field(repr=False)
    domain: str


def app_of(app_id: str | None, app_secret: str | None, domain: str | None) -> App:
    secret = _setting("app_secret", app_secret)
    secrets.remember(secret)
    address = checked_url(domain or os.environ.get("LARK_DOMAIN") or FEISHU, "domain")
    return App(_setting("app_id", app_id), secret, base_of(address))


def _setting(name: str, given: object) -> str:
    value = os.environ.get(f"LARK_{name.upper()}") if given is None else given
    if not (isinstance(value, str) and value.strip()):
        raise UsageError(
            f"No {name} is set. Copy it from the app's page in the developer console, and pass {name}= "
            f"or set LARK_{name.upper()}."
        )
    return value.strip()
