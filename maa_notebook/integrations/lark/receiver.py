"""The child process of `LarkBridge`: the SDK's long connection, for as long as the parent keeps stdin open.

The SDK runs an event loop that it chose on import, which in a kernel is the kernel's. This script takes its
settings on stdin, so that the secret is in no process listing, and writes one line of JSON for each of
`{"connected": true}`, `{"event": ...}`, `{"lost": why}` (it will try again) and `{"failure": why}`. The first
two also have the `"time"`, by Lark's clock.
"""

import json
import logging
import os
import queue
import re
import ssl
import sys
import threading
import time
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

MOST_WAITING = 1000


class LarkClock:
    """The time at Lark, which stamps the messages. This computer's own may be hours off."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def set_from(self, login: Any, **_: object) -> None:
        """`Date` has whole seconds, so this clock is a little slow, and never makes a message look older."""
        if date := login.headers.get("Date"):
            self._offset = parsedate_to_datetime(date).timestamp() - time.monotonic()

    def now(self) -> float:
        return self._offset + time.monotonic()


def trusted_authorities() -> ssl.SSLContext:
    """Return a context that trusts what `ssl` would, as in SSL_CERT_FILE, and what `requests` would."""
    from requests.utils import DEFAULT_CA_BUNDLE_PATH

    trust = ssl.create_default_context()
    bundle = os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH
    try:
        trust.load_verify_locations(*((None, bundle) if Path(bundle).is_dir() else (bundle, None)))
    except OSError as error:
        raise OSError(f"the certificates in {bundle} could not be loaded: {error}") from None
    return trust


def route_connections(clock: LarkClock) -> None:
    """Give the SDK's login and its socket the same proxy and the same certificate authorities.

    It logs in with `requests`, which ignores SSL_CERT_FILE. Its socket ignores REQUESTS_CA_BUNDLE, and
    is told to use no proxy. The SDK has no setting for either, so this replaces the functions that it calls.
    """
    import requests
    import websockets.asyncio.client
    from requests import utils
    from websockets.headers import build_authorization_basic

    trust = trusted_authorities()

    class Trusting(requests.adapters.HTTPAdapter):
        def init_poolmanager(self, *sizes: Any, **options: Any) -> None:
            super().init_poolmanager(*sizes, **options, ssl_context=trust)

        def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
            if proxy.startswith("https:"):
                options["proxy_ssl_context"] = trust
            return super().proxy_manager_for(proxy, **options, ssl_context=trust)

    def log_in(url: str, **options: Any) -> requests.Response:
        with requests.Session() as session:
            session.mount("https://", Trusting())
            session.hooks["response"].append(clock.set_from)
            return session.post(url, **options)

    def connect(url: str, **options: Any) -> websockets.asyncio.client.connect:
        as_http = f"http{url.removeprefix('ws')}"
        proxy = utils.select_proxy(as_http, utils.get_environ_proxies(as_http))
        options["proxy"] = utils.prepend_scheme_if_needed(proxy, "http") if proxy else None
        for option, address in (("ssl", as_http), ("proxy_ssl", proxy or "")):
            if address.startswith("https:"):
                options[option] = trust
        return websockets.asyncio.client.connect(url, **options)

    def proxy_login(username: str, password: str) -> str:
        """`websockets` would send the %40 in a proxy's address as it stands."""
        return build_authorization_basic(unquote(username), unquote(password))

    vars(requests)["post"], vars(websockets)["connect"] = log_in, connect
    vars(websockets.asyncio.client)["build_authorization_basic"] = proxy_login


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    sys.path[:] = filter(None, settings["path"])  # It has no PYTHONPATH, and must find what the parent found.
    parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    lines: queue.Queue[dict[str, Any]] = queue.Queue()
    clock = LarkClock()

    def write() -> None:
        while True:
            print(json.dumps(lines.get()), file=parent, flush=True)

    def receive(data: Any) -> None:
        # The SDK acknowledges when this returns, so it never waits for the parent.
        if lines.qsize() >= MOST_WAITING:
            raise queue.Full  # Lark sends an event again that was answered with an error.
        lines.put({"event": data.event, "time": clock.now()})

    class Connections(logging.Handler):
        """The SDK tells of its first connection and its errors only in its log, along with an access key."""

        error = ""

        def emit(self, record: logging.LogRecord) -> None:
            if record.getMessage().startswith("connected to "):
                lines.put({"connected": True, "time": clock.now()})
            elif record.levelno >= logging.ERROR:
                self.error = re.sub(r"\?\S+", "", record.getMessage())

    def listen() -> None:
        try:
            import lark_oapi

            route_connections(clock)
            log = Connections()
            logging.getLogger("Lark").handlers[:] = [log]
            events = lark_oapi.EventDispatcherHandler.builder("", "")
            handler = events.register_p2_customized_event("im.message.receive_v1", receive).build()
            client = lark_oapi.ws.Client(**settings["client"], event_handler=handler)
            client.on_reconnecting = lambda: lines.put({"lost": log.error})
            # When the SDK gives up reconnecting, it only lets a task die.
            lark_oapi.ws.client.loop.set_exception_handler(lambda _loop, about: fail(about.get("exception")))
            client.start()
        except Exception as error:
            fail(error)

    def fail(error: BaseException | None) -> None:
        lines.put({"failure": f"{type(error).__name__}: {error}"})

    threading.Thread(target=write, daemon=True).start()
    threading.Thread(target=listen, daemon=True).start()
    sys.stdin.read()
    os._exit(0)  # The SDK has no way to stop.


if __name__ == "__main__":
    main()
