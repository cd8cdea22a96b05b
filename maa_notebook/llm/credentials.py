"""Find the keys among addresses, headers and body fields, so that they are never shown."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from ..core import secrets
from ..core.errors import UsageError

_SECRET_NAME = re.compile(
    r"(?i)(?<!cache.)key$|(^|access|api|auth|bearer|security|session|^x-.*)[-_]?token$"
    r"|secret|password|credential|authorization|(^|[-_])auth$|cookie|^sig$"
)


def hide_keys(value: Any, name: str = "") -> Any:
    """Return `value` with its keys masked, and have them hidden wherever else they turn up."""
    if isinstance(value, Mapping):
        return {key: hide_keys(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [hide_keys(item, name) for item in value]
    if not isinstance(value, str):
        return value
    if value and _SECRET_NAME.search(name):
        secrets.remember(re.sub(r"(?i)^(bearer|basic|token) ", "", value))
        return secrets.MASK
    return secrets.redact(value)


def checked_url(url: object, what: str, advice: str = "") -> SplitResult:
    """Take a web address apart, and have the secrets in it hidden from now on."""
    try:
        if isinstance(url, str) and not re.search(r"\s", url.strip()):
            parts = urlsplit(url.strip())
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                hide_keys({**dict(parse_qsl(parts.query)), "password": unquote(parts.password or "")})
                return parts
    except ValueError:
        pass
    raise UsageError(
        f"{what} is not a web address. It starts with http:// or https:// and has no spaces.{advice}"
    )
