"""The console's end of the bridge."""

import asyncio
import logging
from urllib.parse import parse_qs

from ...core.errors import StateError, UsageError
from ...core.names import unknown_name
from ...core.secrets import redact
from ...core.text import clip
from ...llm.credentials import checked_url
from ..http import base_of, request

LONGEST_PAUSE = 10  # seconds between tries
_logger = logging.getLogger("maa_notebook")


class Console:
    def __init__(self, url: str, main_agent: str | None) -> None:
        address = checked_url(url, "console, which should be `web.url`,")
        if not (tokens := parse_qs(address.query).get("token")):
            raise UsageError(
                "The console's address has no ?token=. Pass `web.url`, after `await web.start()`."
            )
        self.url, self._main_agent = base_of(address), main_agent
        self._headers = {"Authorization": f"Bearer {tokens[0]}"}

    async def check(self) -> None:
        """Find a wrong address, token or agent now, and not with the first message."""
        try:
            health = await request(f"{self.url}/health", None, self._headers)
        except ConnectionError as error:
            raise StateError(f"No console answers at {self.url} ({error}). Start it first.") from None
        if health.status != 200 or not isinstance(health.data, dict) or "agents" not in health.data:
            raise StateError(f"The console at {self.url} answered {health}. Pass the current `web.url`.")
        if self._main_agent is not None and self._main_agent not in health.data["agents"]:
            raise unknown_name("agent", self._main_agent, health.data["agents"])

    async def deliver_all(self, outbox: asyncio.Queue[str]) -> None:
        """Deliver in order until cancelled. Lark takes these for delivered, so log any that is not."""
        in_hand: list[str] = []
        try:
            while True:
                in_hand.append(await outbox.get())
                if problem := await self._deliver(in_hand[0]):
                    _report(in_hand[0], problem)
                in_hand.clear()
                outbox.task_done()
        finally:
            for instruction in [*in_hand, *(outbox.get_nowait() for _ in range(outbox.qsize()))]:
                _report(instruction, "the bridge stopped")

    async def _deliver(self, instruction: str) -> str | None:
        """Wait for a console that is down, but never repeat what it may have got. Returns any problem."""
        body, pause = {"content": instruction, "main_agent": self._main_agent}, 0.0
        while True:
            try:
                answer = await request(f"{self.url}/instruction", body, self._headers)
                return None if answer.status == 200 else str(answer)
            except ConnectionRefusedError:
                if not pause:
                    _logger.warning("The console at %s is down. Lark messages wait for it.", self.url)
                await asyncio.sleep(pause := min(2 * pause + 0.25, LONGEST_PAUSE))
            except ConnectionError as error:
                return str(error)


def _report(instruction: str, problem: str) -> None:
    _logger.error("The console did not confirm this (%s): %s", problem, clip(redact(instruction), 500))
