"""The page on the console, whose scripts run as processes of their own."""

import asyncio
import contextlib
import re
import signal
import sys

import aiohttp

from maa_notebook import MultiAgentEnvironment
from tests.manual.pages import reading
from tests.support.endpoint import stall
from tests.support.team import add, agent, room, said

FREE_PORT = {"MultiAgentWeb(env)": "MultiAgentWeb(env, port=0)"}
ALICE = """
from maa_notebook import LLM, Agent, MultiAgentEnvironment
env = MultiAgentEnvironment()
env.add_agent(Agent(LLM(), "alice"))
"""


@contextlib.asynccontextmanager
async def script(code):
    """Give the process and the address that it printed, and kill it afterwards."""
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", code, stdout=asyncio.subprocess.PIPE)
    try:
        printed = (await process.stdout.readline()).decode()
        yield process, re.fullmatch(r"Console: (http://127\.0\.0\.1:\d+/\?token=\S+)\n", printed)[1]
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def test_the_console_serves_from_a_script_and_a_notebook_and_after_a_kill(endpoint, monkeypatch):
    endpoint.replies = [stall("An old"), stall("An old ", then="pond.")]
    opened, loop = asyncio.Queue(), asyncio.get_running_loop()
    monkeypatch.setattr(
        "webbrowser.open", lambda link: bool(loop.call_soon_threadsafe(opened.put_nowait, link))
    )
    with reading("docs/console.md", env=room(agent("bob", tools=[add]))) as page:
        async with script(ALICE + page.take(FREE_PORT)) as (process, url), aiohttp.ClientSession() as http:
            async with http.get(url.replace("/?", "/health?")) as health:
                assert (await health.json())["agents"] == ["alice"]
            process.send_signal(signal.SIGINT)
            assert await process.wait() == 0

        await page.run(FREE_PORT)
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?ticket=\S+", await opened.get())

        survivor = page.take({"MultiAgentWeb(env,": "MultiAgentWeb(env, port=0,"})
        async with script(survivor) as (_, first_url):
            await endpoint.received(1)
        async with (
            script(survivor) as (_, url),
            aiohttp.ClientSession() as http,
            http.ws_connect(url.replace("/?", "/ws?")) as socket,
        ):
            assert url.split("?")[1] == first_url.split("?")[1]
            await socket.receive_json()
            endpoint.release()
            while (await socket.receive_json())["type"] != "turn_end":
                pass
        alice = MultiAgentEnvironment.load("run.jsonl").agents["alice"]
        assert (said(alice, "user"), said(alice, "assistant")) == (["Write a haiku"], ["An old pond."])

        page["env"].permissions["*", "add"] = "deny"
        await page.run()
        assert dict(page["env"].permissions) == {("*", "add"): "deny"}
