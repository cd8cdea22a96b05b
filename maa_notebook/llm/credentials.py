"""Find the keys among headers and body fields, so that they are never shown."""

import re
from collections.abc import Mapping
from typing import Any

from ..core import secrets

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
