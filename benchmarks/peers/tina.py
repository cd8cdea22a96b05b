"""tina-multi-agent, the fastest peer. It runs in an environment of its own."""

import asyncio
import contextlib
from unittest import mock

from tina import Agent, Tools
from tina.llm import BaseAPI
from tina_multi_agent import MultiAgentEnvironment, MultiAgentWeb


def connect(url, model):
    llm = BaseAPI(model=model, api_key="unused", base_url=f"{url}/chat/completions")

    def build(prompt, agents, tools):
        env = MultiAgentEnvironment(name="bench")
        texts = [[] for _ in range(agents)]
        for number, text in enumerate(texts):
            box = Tools()
            for function in tools:
                box.register_tool(tool=function, description=function.__name__)
            agent = Agent(llm=llm, name=f"a{number}", system_prompt=prompt, tools=box, max_tool_loop=1000)
            agent.add_on_stream_chunk_handler(
                lambda chunk, text=text: (
                    chunk.get("role") == "assistant" and text.append(chunk.get("content") or "")
                )
            )
            env.add_agent(agent)
        changes, idle = [], asyncio.Event()

        def count_queue_change():
            # One change for the dispatch, then two for each agent: it starts, it ends.
            changes.append(None)
            if len(changes) == 1 + 2 * agents:
                idle.set()

        async def go():
            env.add_queue_listener(count_queue_change)
            await env.start()
            env.predict("go")
            await idle.wait()
            await env.stop()
            return ["".join(text) for text in texts]

        return env, go

    return build


@contextlib.asynccontextmanager
async def console(env):
    """Serve its console on a free port, and give the address of its socket."""
    import uvicorn

    listening = asyncio.get_running_loop().create_future()

    class Server(uvicorn.Server):  # tina does not say which port it got.
        async def startup(self, sockets=None):
            await super().startup(sockets)
            listening.set_result(self)

    with mock.patch("uvicorn.Server", Server):
        serving = asyncio.create_task(MultiAgentWeb(env, port=0).serve(start_env=False))
        server = await asyncio.wait_for(listening, 60)
    yield f"ws://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}/ws"
    server.should_exit = True
    await serving
