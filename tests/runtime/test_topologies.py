import pytest

from maa_notebook import pipeline, ring, star
from tests.support.team import agent, mails, room, said


@pytest.mark.parametrize(
    ("connect", "peers"),
    [
        (lambda env: star(env, "b"), [["b"], ["a", "c"], ["b"]]),
        (ring, [["b"], ["c"], ["a"]]),
        (pipeline, [["b"], ["c"], []]),
        (lambda env: pipeline(env, ["c", "a"]), [[], None, ["a"]]),
    ],
)
def test_a_topology_sets_peers(connect, peers):
    env = room(*map(agent, "abc"))
    connect(env)
    assert [member.peers for member in env.agents.values()] == peers


def test_an_unknown_name_changes_nothing():
    env = room(*map(agent, "ab"))
    with pytest.raises(ValueError, match="no agent 'x'"):
        ring(env, ["a", "x"])
    assert env.agents["a"].peers is None


async def test_broadcasts_can_be_forbidden():
    alice = agent("alice", [mails("all"), mails("one", "bob"), "done"], broadcast=False)
    env = room(alice, agent("bob"), agent("carol"))
    assert alice.preview()["tools"][0]["function"]["parameters"]["required"] == ["content", "recipient"]
    env.predict("go", "alice")
    await env.settle()
    assert said(alice, "tool") == [
        "Error: alice may not broadcast. Name one recipient: bob, carol.",
        "Sent to bob.",
    ]
