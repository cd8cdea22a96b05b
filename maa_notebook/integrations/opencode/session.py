"""One conversation, over the session API of an opencode 1.x server."""

import asyncio
import logging
import weakref
from typing import Any
from urllib.parse import quote, urlencode

from ...core.errors import MaaError, StateError
from ...core.frozen import Json
from ...core.secrets import redact
from ...core.text import clip
from ..http import Answer, request

ABORT_PATIENCE = 5  # seconds
NEW_SESSION = "[The earlier opencode session is gone, so this message began a new one.]\n"
# These tools wait for an answer in opencode's own interface. Its subagents inherit the denials.
_NO_QUESTIONS = [
    {"permission": name, "pattern": "*", "action": "deny"} for name in ("question", "plan_enter", "plan_exit")
]


class LockPerLoop:
    """An `asyncio.Lock` belongs to one loop, and a tool can outlive many."""

    def __init__(self) -> None:
        self._locks: weakref.WeakKeyDictionary[object, asyncio.Lock] = weakref.WeakKeyDictionary()

    def current(self) -> asyncio.Lock:
        return self._locks.setdefault(asyncio.get_running_loop(), asyncio.Lock())


class Server:
    def __init__(self, url: str, headers: dict[str, str], directory: str, choices: Json) -> None:
        self.url, self._headers, self._directory = url, headers, directory
        self.choices = choices  # sent with every message
        self._is_warm, self._warming = False, LockPerLoop()

    async def call(self, path: str, body: Json | None = None) -> Answer:
        query = f"?{urlencode({'directory': self._directory})}" if self._directory else ""
        try:
            return await request(self.url + path + query, body, self._headers)
        except ConnectionError as error:
            self._is_warm = False  # Whatever answers next may be a new process.
            raise StateError(
                f"opencode at {self.url} did not answer ({error}). Check that `opencode serve` runs there."
            ) from None

    async def warm_up(self) -> None:
        """opencode loads its providers on first use. If that is cut short, it fails from then on."""
        async with self._warming.current():
            if self._is_warm:
                return
            loading = asyncio.ensure_future(self._load_providers())
            try:
                await asyncio.shield(loading)
            finally:
                await asyncio.wait([loading], timeout=ABORT_PATIENCE)  # Hanging up would cut it short too.

    async def _load_providers(self) -> None:
        # The answer may hold their keys, so it goes no further.
        self._is_warm = (await self.call("/config/providers")).status == 200

    def field(self, answer: Answer, name: str) -> Any:
        """Return one field of a successful answer."""
        if answer.status == 401:
            raise StateError(
                f"opencode at {self.url} refused the login. Pass its OPENCODE_SERVER_PASSWORD as password=."
            )
        if answer.status != 200 or not isinstance(data := answer.data, dict) or name not in data:
            raise MaaError(
                f"opencode at {self.url} answered {answer}. Check the url, model and agent, and its log."
            )
        return data[name]


class Session:
    def __init__(self, server: Server, title: str) -> None:
        self._server, self._title = server, title
        self._path: str | None = None
        self._turns = LockPerLoop()

    async def ask(self, text: str) -> str:
        # An interrupted agent goes on at once, and its abort must not hit its next message.
        async with self._turns.current():
            notice, answer = "", await self._send(text)
            if answer.status == 404:
                self._path = None
                notice, answer = NEW_SESSION, await self._send(text)
        parts = self._server.field(answer, "parts")
        if error := self._server.field(answer, "info").get("error"):  # with status 200
            cause = (error.get("data") or {}).get("message") or "no reason given"
            raise MaaError(f"opencode could not answer ({error.get('name')}): {clip(redact(cause), 1000)}")
        said = "\n".join(part["text"] for part in parts if part["type"] == "text").strip()
        return notice + (said or "opencode ended its turn without any text.")

    async def _send(self, text: str) -> Answer:
        server = self._server
        await server.warm_up()
        if self._path is None:
            created = await server.call("/session", {"title": self._title, "permission": _NO_QUESTIONS})
            self._path = f"/session/{quote(server.field(created, 'id'), safe='')}"
        body = {**server.choices, "parts": [{"type": "text", "text": text}]}
        reply = asyncio.ensure_future(server.call(f"{self._path}/message", body))
        try:
            await asyncio.wait([reply])
        except asyncio.CancelledError:
            await self._abort(reply)
            raise
        return reply.result()

    async def _abort(self, reply: asyncio.Future[Answer]) -> None:
        """Hanging up does not stop opencode, nor does an abort that overtakes its message."""
        try:
            async with asyncio.timeout(ABORT_PATIENCE):
                while True:
                    await self._server.call(f"{self._path}/abort", {})
                    if (await asyncio.wait([reply], timeout=0.25))[0]:
                        return
        except (TimeoutError, StateError):
            logging.getLogger("maa_notebook").warning(
                "opencode at %s did not confirm that it stopped, and may still be working.", self._server.url
            )
        finally:
            reply.cancel()
            await asyncio.gather(reply, return_exceptions=True)
