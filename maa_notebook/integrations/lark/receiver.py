"""The child process of `LarkBridge`: the SDK's long connection, for as long as the parent keeps stdin open.

The SDK runs an event loop that it chose on import, which in a kernel is the kernel's. This script takes its
settings on stdin, so that the secret is in no process listing, and writes one line of JSON for each of
`{"connected": true}`, `{"event": ...}`, `{"lost": why}` (it will try again) and `{"failure": why}`.
"""

import json
import logging
import os
import queue
import re
import sys
import threading
from typing import Any

MOST_WAITING = 1000


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    sys.path[:] = filter(None, settings["path"])  # It has no PYTHONPATH, and must find what the parent found.
    parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    lines: queue.Queue[dict[str, Any]] = queue.Queue()

    def write() -> None:
        while True:
            print(json.dumps(lines.get()), file=parent, flush=True)

    def receive(data: Any) -> None:
        # The SDK acknowledges when this returns, so it never waits for the parent.
        if lines.qsize() >= MOST_WAITING:
            raise queue.Full  # Lark sends an event again that was answered with an error.
        lines.put({"event": data.event})

    class Connections(logging.Handler):
        """The SDK tells of its first connection and its errors only in its log, along with an access key."""

        error = ""

        def emit(self, record: logging.LogRecord) -> None:
            if record.getMessage().startswith("connected to "):
                lines.put({"connected": True})
            elif record.levelno >= logging.ERROR:
                self.error = re.sub(r"\?\S+", "", record.getMessage())

    def listen() -> None:
        try:
            import lark_oapi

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
