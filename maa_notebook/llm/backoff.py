"""Decide whether and when a failed attempt is repeated."""

import asyncio
import random
import time

from ..core.replies import Progress
from .failures import Cause, Failure

FIRST_DELAY = 1.0  # seconds; it doubles with each retry, and jitter takes off up to half
RETRY_WINDOW = 30.0
LONGEST_ASKED_DELAY = 900.0
UNREACHABLE_RETRIES = 1  # a wrong address should not take long to report

# Its own generator, so that a retry does not disturb a researcher's seeded one.
_jitter = random.Random()


class Health:
    """What the agents that share an endpoint know about it: whether it ever worked, and when it is busy."""

    def __init__(self) -> None:
        self.has_answered = False
        self.busy_until = 0.0
        self.reason = ""

    def hold_off(self, delay: float, reason: str) -> None:
        self.busy_until = max(self.busy_until, time.monotonic() + delay)
        self.reason = reason

    async def wait_while_busy(self, progress: Progress) -> None:
        announced = 0.0
        while (remaining := self.busy_until - time.monotonic()) > 0:
            # A timer can fire a moment early, which is no news.
            if announced != self.busy_until:
                announced = self.busy_until
                progress.retrying(self.reason, remaining)
            await asyncio.sleep(remaining)


class Retries:
    """The retries left to one model call."""

    def __init__(self, allowed: int, health: Health) -> None:
        self.taken = 0
        self._allowed = allowed
        self._health = health
        self._deadline: float | None = None

    async def wait_after(self, failure: Failure, progress: Progress) -> bool:
        """Wait for the next attempt, or return False if there should be none."""
        if failure.cause not in (Cause.PASSING, Cause.BUSY, Cause.UNREACHABLE):
            return False
        if failure.asked_delay > LONGEST_ASKED_DELAY:
            return False
        if failure.asked_delay:
            self._health.hold_off(failure.asked_delay, str(failure))
        now = time.monotonic()
        # Time that the server asked for is outside the window.
        self._deadline = (self._deadline or now + RETRY_WINDOW) + failure.asked_delay
        delay = max(FIRST_DELAY * 2 ** min(self.taken, 3) * _jitter.uniform(0.5, 1), failure.asked_delay)
        never_reached = failure.cause is Cause.UNREACHABLE and not self._health.has_answered
        allowed = min(self._allowed, UNREACHABLE_RETRIES) if never_reached else self._allowed
        if self.taken >= allowed or now + delay > self._deadline:
            return False
        self.taken += 1
        if failure.cause is Cause.BUSY:
            self._health.hold_off(delay, str(failure))
        delay = max(delay, self._health.busy_until - time.monotonic())
        progress.retrying(str(failure), delay)
        await asyncio.sleep(delay)
        return True
