"""Say how to install an extra that is missing."""

from ..runtime.extras import require_extra

__all__ = ["require_extra"]
