"""A mock OpenAI-compatible endpoint on a free loopback port.

    with Endpoint([call("add", {"a": 1, "b": 2}), say("It is 3.")]) as endpoint:
        llm = LLM("model", base_url=endpoint.url)
        ...
        assert_strict(endpoint.bodies[-1])

A reply is a dict, as in the wire cases: a `status`, optional `headers`, and a `body` or `events`. An event
is an object (sent as a `data:` line), a string (sent as it is), bytes (sent with no line ending), or `STALL`
or `CUT`. The server runs in a thread of its own, so it serves any event loop, and kernels too.
"""

import asyncio
import concurrent.futures
import contextlib
import itertools
import json
import re
import ssl
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Self

from aiohttp import web

Json = dict[str, Any]


class Action(Enum):
    STALL = "go silent until `Endpoint.release()`, or until the client hangs up"
    CUT = "drop the connection"


STALL, CUT = Action.STALL, Action.CUT
DONE = "data: [DONE]"
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}

_call_numbers = itertools.count(1)


def chunk(delta: Json | None = None, finish: str | None = None) -> Json:
    return {"choices": [{"index": 0, "delta": delta or {}, "finish_reason": finish}]}


def stream(*events: Any) -> Json:
    return {"status": 200, "events": list(events)}


def turn(deltas: Sequence[Json], finish: str = "stop") -> Json:
    return stream(*map(chunk, deltas), chunk(finish=finish), {"choices": [], "usage": USAGE}, DONE)


def words(text: str) -> list[Json]:
    return [{"content": word} for word in re.findall(r"\S+\s*|\s+", text)]


def say(text: str, finish: str = "stop") -> Json:
    return turn(words(text), finish)


def call(name: str, arguments: Json | str, id: str | None = None) -> Json:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    first = {"id": f"call_{next(_call_numbers)}" if id is None else id, "function": {"name": name}}
    rest = [{"function": {"arguments": text[start : start + 8]}} for start in range(0, len(text), 8)]
    return turn([{"tool_calls": [{"index": 0, **part}]} for part in (first, *rest)], "tool_calls")


def stall(text: str = "", then: str = "") -> Json:
    """Say `text` and go silent. After `Endpoint.release()`, say `then` and finish."""
    return stream(*map(chunk, words(text)), STALL, *say(then)["events"])


def cut(text: str = "") -> Json:
    return stream(*map(chunk, words(text)), CUT)


def refuse(status: int, message: str, code: str | None = None, headers: Json | None = None) -> Json:
    return {"status": status, "headers": headers or {}, "body": {"error": {"message": message, "code": code}}}


@dataclass
class Request:
    path: str  # with its query
    headers: dict[str, str]  # names in lower case
    body: Json
    client_port: int
    at: float = field(default_factory=time.monotonic)
    hung_up: concurrent.futures.Future[None] = field(default_factory=concurrent.futures.Future)


class Endpoint:
    """`replies` has one reply for each request, of which the last repeats, or is a function of the body."""

    def __init__(
        self, replies: Sequence[Json] | Callable[[Json], Json], tls: ssl.SSLContext | None = None
    ) -> None:
        self.replies = replies
        self.requests: list[Request] = []
        self._tls = tls
        self._arrived = threading.Condition()
        self._released = asyncio.Event()

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.port = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}/v1"
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def bodies(self) -> list[Json]:
        return [request.body for request in self.requests]

    def release(self) -> None:
        """Let every stalled stream go on, now and from now on."""
        self._loop.call_soon_threadsafe(self._released.set)

    async def received(self, count: int = 1) -> Request:
        """Wait for request number `count`, counting from 1."""

        def wait() -> Request:
            with self._arrived:
                assert self._arrived.wait_for(lambda: len(self.requests) >= count, timeout=60)
            return self.requests[count - 1]

        return await asyncio.to_thread(wait)

    async def hung_up(self, count: int = 1) -> None:
        """Wait until the client has closed the stream of request number `count` before its end."""
        await asyncio.to_thread((await self.received(count)).hung_up.result, timeout=60)

    async def _start(self) -> int:
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        return self._runner.addresses[0][1]

    async def _handle(self, incoming: web.BaseRequest) -> web.StreamResponse:
        headers = {name.lower(): value for name, value in incoming.headers.items()}
        body = json.loads(await incoming.content.read() or "{}")
        request = Request(incoming.raw_path, headers, body, incoming.get_extra_info("peername")[1])
        with self._arrived:
            self.requests.append(request)
            self._arrived.notify_all()
        if callable(self.replies):
            reply = self.replies(body)
        else:
            reply = self.replies[min(len(self.requests), len(self.replies)) - 1]
        kind = "text/event-stream" if "events" in reply else "application/json"
        response = web.StreamResponse(
            status=reply["status"], headers={"content-type": kind, **reply.get("headers", {})}
        )
        try:
            with contextlib.suppress(ConnectionError):
                await self._send(incoming, response, reply)
                return response
        except asyncio.CancelledError:
            request.hung_up.set_result(None)
            raise
        request.hung_up.set_result(None)
        return response

    async def _send(self, incoming: web.BaseRequest, response: web.StreamResponse, reply: Json) -> None:
        await response.prepare(incoming)
        for part in () if incoming.method == "HEAD" else wire_parts(reply):
            if part is STALL:
                await self._released.wait()
            elif part is CUT:
                incoming.protocol.force_close()
                return
            else:
                await response.write(part)


def wire_parts(reply: Json) -> list[Any]:
    """Return a reply's bytes, one item for each event, with `STALL` and `CUT` left in place."""
    if "events" not in reply:
        body = reply["body"]
        return [(body if isinstance(body, str) else json.dumps(body)).encode()]
    gap = reply.get("newline", "\n") * 2

    def encoded(event: Any) -> Any:
        if isinstance(event, Action | bytes):
            return event
        return ((event if isinstance(event, str) else f"data: {json.dumps(event)}") + gap).encode()

    return [encoded(event) for event in reply["events"]]


def assert_strict(body: Json) -> None:
    """Fail unless the strictest chat endpoint would accept this request."""
    messages = body["messages"]
    assert messages[-1]["role"] in ("user", "tool"), "the last message is from the user or a tool"
    ids: Counter[str] = Counter()
    unanswered: list[str] = []
    for message in messages:
        assert "name" not in message, f"a message has a name: {message}"
        assert "reasoning_state" not in message, f"private state was sent: {message}"
        assert message.get("content") or message.get("tool_calls"), f"a message is empty: {message}"
        if message["role"] == "tool":
            assert message["tool_call_id"] in unanswered, f"a result has no open call: {message}"
            unanswered.remove(message["tool_call_id"])
            continue
        assert not unanswered, f"calls have no result: {unanswered}"
        for made in message.get("tool_calls") or ():
            assert made["id"], f"a call has no id: {made}"
            assert isinstance(json.loads(made["function"]["arguments"]), dict), f"not an object: {made}"
            ids[made["id"]] += 1
            unanswered.append(made["id"])
    assert not unanswered, f"calls have no result: {unanswered}"
    assert max(ids.values(), default=1) == 1, f"call ids repeat: {ids.most_common(1)}"
