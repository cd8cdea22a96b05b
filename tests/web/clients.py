"""Outside programs, as a test needs them."""

import json
from contextlib import AsyncExitStack

import aiohttp
from websockets.asyncio.client import connect

from maa_notebook import MultiAgentWeb


class Socket:
    """A WebSocket that keeps all that it has read."""

    def __init__(self, connection):
        self.connection, self.heard = connection, []

    async def send(self, type, /, **fields):
        await self.connection.send(json.dumps({"type": type, **fields}))

    async def next(self, type, wanted=lambda _update: True):
        while True:
            self.heard.append(update := json.loads(await self.connection.recv()))
            if update["type"] == type and wanted(update):
                return update

    def all(self, type):
        return [update for update in self.heard if update["type"] == type]

    def text(self, agent):
        chunks = [update["chunk"] for update in self.all("chunk") if update["agent"] == agent]
        return "".join(chunk["content"] for chunk in chunks if chunk["role"] == "assistant")


class Console(AsyncExitStack):
    """A console on a free port, and the clients of it."""

    def __init__(self, env, **options):
        super().__init__()
        self.env, self.web = env, MultiAgentWeb(env, port=0, **options)
        self.bearer = {"Authorization": f"Bearer {self.web.token}"}

    async def __aenter__(self):
        await self.web.start()
        self.http = await self.enter_async_context(aiohttp.ClientSession(self.web.base_url))
        self.push_async_callback(self.web.stop)
        return self

    async def request(self, method, path, **options):
        """Return the status and the JSON. The token goes along, unless `headers` are given."""
        async with self.http.request(method, path, **{"headers": self.bearer, **options}) as response:
            return response.status, await response.json()

    async def socket(self, path="/ws", **options):
        options = {"additional_headers": self.bearer, "proxy": None, "max_size": None, **options}
        connection = await connect(self.web.base_url.replace("http", "ws") + path, **options)
        self.callback(connection.transport.abort)
        return Socket(connection)

    async def program(self):
        socket = await self.socket()
        await socket.next("init")
        return socket

    async def page(self, view="page"):
        socket = await self.socket("/view")
        await socket.send("hello", view=view)
        await socket.next("snapshot")
        return socket
