"""Timeouts that stand still during a pause."""

import asyncio
import time
from collections.abc import Callable
from contextvars import Context


class Stopwatch:
    def __init__(self) -> None:
        self.elapsed = 0.0
        self._since: float | None = None

    def tick(self, running: bool) -> None:
        """Count the time since the last tick if the watch ran, and say whether it runs from now on."""
        now = time.monotonic()
        if self._since is not None:
            self.elapsed += now - self._since
        self._since = now if running else None


class Alarm:
    """At most one timer, on the running loop."""

    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring = ring
        self._timer: asyncio.TimerHandle | None = None

    def clear(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def set(self, seconds: float) -> None:
        self.clear()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._ring, context=Context())
