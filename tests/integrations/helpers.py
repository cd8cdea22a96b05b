import asyncio
import contextlib
import logging
import time

import psutil

from tests.support.team import agent, logged, room


async def outcomes(tools, *replies, **options):
    """Have an agent make these calls, and return the environment and each call's final event."""
    env = room(agent("alice", [*replies, "done"], tools=tools), **{"tool_confirmation": "allow", **options})
    env.predict("go")
    await env.settle()
    return env, logged(env, "tool_finished")


def wait_for_exit(pid):
    """An orphan may stay a zombie in a container, which `psutil.wait_procs` would take for alive."""
    with contextlib.suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)


@contextlib.contextmanager
def package_log():
    """Give a queue of what the package logs, from any thread."""
    lines, loop = asyncio.Queue(), asyncio.get_running_loop()

    class Handler(logging.Handler):
        def emit(self, record):
            loop.call_soon_threadsafe(lines.put_nowait, record.getMessage())

    logger = logging.getLogger("maa_notebook")
    logger.addHandler(handler := Handler())
    try:
        yield lines
    finally:
        logger.removeHandler(handler)
