from contextlib import AsyncExitStack

import pytest

from tests.support.team import agent, calls, publisher, room
from tests.web.clients import Console


@pytest.fixture
async def serve():
    async with AsyncExitStack() as consoles:
        yield lambda env, **options: consoles.enter_async_context(Console(env, **options))


@pytest.fixture
def published():
    return []


@pytest.fixture
async def console(serve, published):
    """Alice and Bob each ask to publish the last word of their mail, and then repeat the result."""

    def reply(messages):
        last = messages[-1]
        return (
            last["content"] if last["role"] == "tool" else calls("publish", title=last["content"].split()[-1])
        )

    return await serve(room(*(agent(name, reply, tools=[publisher(published)]) for name in ("alice", "bob"))))
