"""A mock of the Feishu / Lark open platform, on a free loopback port, for the real SDK and `lark-mcp`."""

import asyncio
import itertools
import json
import time
from email.utils import formatdate

from aiohttp import web
from lark_oapi.ws.pb.pbbp2_pb2 import Frame

APP = {"app_id": "cli_test", "app_secret": "secret-of-the-lark-app-0123456789"}
TENANT_TOKEN = "t-tenant"
DATA_FRAME = 1
_numbers = itertools.count(1)


def message(text="", *, chat="oc_team", person="ou_ann", sender_type="user", **fields):
    """Return an `im.message.receive_v1` event's body."""
    return {
        "sender": {
            "sender_id": {"open_id": person, "union_id": f"on{person[2:]}"},
            "sender_type": sender_type,
        },
        "message": {
            "message_id": f"om_{next(_numbers)}",
            "chat_id": chat,
            "message_type": "text",
            "content": json.dumps({"text": text}),
            **fields,
        },
    }


class Cloud:
    def __init__(self, tls=None):
        self._tls, self._s = tls, "s" if tls else ""
        self.clock_ahead = 0  # seconds

    def stamp(self, seconds_ago=0):
        """Return a `create_time`, by this cloud's clock."""
        return str(int((time.time() + self.clock_ahead - seconds_ago) * 1000))

    async def __aenter__(self):
        self.sent = []  # by the bot
        self.connections = asyncio.Queue()
        self.secret, self.busy = APP["app_secret"], False
        self._acknowledgements = asyncio.Queue()
        app = web.Application()
        app.router.add_post("/callback/ws/endpoint", self._endpoint)
        app.router.add_get("/ws", self._long_connection)
        app.router.add_post("/open-apis/auth/v3/tenant_access_token/internal", self._log_in)
        app.router.add_post("/open-apis/im/v1/messages", self._send)
        self._runner = web.AppRunner(app, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]
        self._host = f"127.0.0.1:{self.port}"
        self.login = {**APP, "domain": f"http{self._s}://{self._host}"}
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def push(self, event):
        """Deliver an event under a new event id, and return the code with which it is acknowledged."""
        number = str(next(_numbers))
        header = {"event_id": number, "event_type": "im.message.receive_v1"}
        payload = json.dumps({"schema": "2.0", "header": header, "event": event}).encode()
        frame = Frame(SeqID=1, LogID=1, service=1, method=DATA_FRAME, payload=payload)
        for key, value in {
            "type": "event",
            "message_id": number,
            "trace_id": "t",
            "sum": "1",
            "seq": "0",
        }.items():
            frame.headers.add(key=key, value=value)
        await self.socket.send_bytes(frame.SerializeToString())
        return await self._acknowledgements.get()

    async def _endpoint(self, request):
        if self.busy:
            return web.json_response({"code": 1, "msg": "busy"})
        if await request.json() != {"AppID": APP["app_id"], "AppSecret": self.secret}:
            return web.json_response({"code": 1000040345, "msg": "app_id or app_secret is invalid"})
        retries = {"ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 0, "PingInterval": 120}
        url = f"ws{self._s}://{self._host}/ws?device_id=1&service_id=1&access_key=private"
        date = {"Date": formatdate(time.time() + self.clock_ahead, usegmt=True)}
        return web.json_response({"code": 0, "data": {"URL": url, "ClientConfig": retries}}, headers=date)

    async def _long_connection(self, request):
        socket = self.socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.connections.put_nowait(socket)
        async for received in socket:
            if (frame := Frame.FromString(received.data)).method == DATA_FRAME:
                self._acknowledgements.put_nowait(json.loads(frame.payload)["code"])
        return socket

    async def _log_in(self, request):
        assert await request.json() == APP
        return web.json_response({"code": 0, "tenant_access_token": TENANT_TOKEN, "expire": 7200})

    async def _send(self, request):
        assert request.headers["Authorization"] == f"Bearer {TENANT_TOKEN}"
        body = await request.json()
        if body["receive_id"] != "oc_team":
            return web.json_response({"code": 230002, "msg": "The bot is not in the chat."}, status=400)
        self.sent.append({**request.query, **body})
        return web.json_response({"code": 0, "data": {"message_id": "om_sent"}})
