"""What a model is told of one tool, and by it."""

from tests.support.endpoint import assert_strict
from tests.support.team import agent, room, said


async def result_of(function, reply):
    alice = agent("alice", [reply, "done"], tools=[function])
    env = room(alice)
    env.predict("go")
    assert (await env.settle()).reason == "idle"
    assert_strict(alice.preview() | {"messages": alice.messages[:-1]})
    return said(alice, "tool")[0]


def schema_of(function):
    return agent("alice", tools=[function]).preview()["tools"][-1]["function"]
