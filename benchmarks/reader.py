"""A console's client in a process of its own, so that its CPU is not counted."""

import asyncio
import contextlib
import sys

READ = """
import sys
from websockets.sync.client import connect
with connect(input(), max_size=None, proxy=None) as socket:
    if sys.argv[1]:
        socket.send(sys.argv[1])
    socket.recv()
    print("connected", flush=True)
    for _ in socket:
        pass
"""


@contextlib.asynccontextmanager
async def reading(address, greeting=""):
    pipe = asyncio.subprocess.PIPE
    client = await asyncio.create_subprocess_exec(
        sys.executable, "-c", READ, greeting, stdin=pipe, stdout=pipe
    )
    try:
        client.stdin.write(f"{address}\n".encode())
        if await client.stdout.readline() != b"connected\n":
            raise RuntimeError("The client did not connect.")
        yield
        if client.returncode is not None:
            raise RuntimeError("The client was cut off.")
    finally:
        with contextlib.suppress(ProcessLookupError):
            client.kill()
        await client.wait()
