import threading

import pytest

from maa_notebook import LLM, Agent
from tests.support.endpoint import Endpoint, assert_strict, say, stall
from tests.support.team import Gate, add, agent, batch, calls, logged, room, said, upcoming


async def test_an_interrupt_closes_the_stream_and_keeps_the_partial_text():
    with Endpoint([stall("Once upon"), say("Again.")]) as endpoint:
        alice = Agent(LLM("model", base_url=endpoint.url), "alice")
        env = room(alice)
        env.predict("tell")
        await upcoming(env, "chunk", lambda chunk: "upon" in chunk.text)
        assert env.interrupt("alice") is True
        assert (alice.status, alice.last_text) == ("idle", "Once upon")
        await endpoint.hung_up()
        env.predict("again")
        await env.settle()
    assert said(alice, "assistant") == ["Once upon", "Again."]
    assert_strict(endpoint.bodies[-1])
    assert env.interrupt("alice") is False


async def test_each_open_call_gets_a_result_that_says_so():
    gate = Gate()
    reply = batch(calls("add", a=1, b=2), calls("wait"), calls("add", a=3, b=4))
    alice = agent("alice", [reply], tools=[add, gate.wait])
    env = room(alice)
    env.predict("go")
    await gate.entered.wait()
    env.interrupt("alice")
    assert (await env.settle()).reason == "idle"
    assert [event.status for event in logged(env, "tool_finished")] == ["done", "interrupted", "interrupted"]
    assert_strict(alice.preview())


async def test_a_turn_can_be_interrupted_between_its_steps():
    alice = agent("alice", [calls("add", a=1, b=2)], tools=[add])
    env = room(alice, paused=True)
    env.predict("go")
    await env.step()
    env.interrupt("alice")
    assert "interrupted" in said(alice, "tool")[0]
    assert env.next_steps == []


async def test_a_sync_tool_is_said_to_run_on_and_its_outcome_is_recorded():
    released = threading.Event()

    def slow():
        print("in")
        released.wait(60)
        raise OSError("disk full")

    alice = agent("alice", [calls("slow")], tools=[slow])
    env = room(alice)
    printed = upcoming(env, "chunk", lambda chunk: chunk.kind == "output")
    env.predict("go")
    await printed
    env.interrupt("alice")
    await env.settle()
    assert "still running" in said(alice, "tool")[0]
    outlived = upcoming(env, "tool_outlived")
    released.set()
    assert (await outlived).status == "failed"
    assert "disk full" in said(alice, "tool")[0]


@pytest.mark.parametrize(
    "event_type", ["model_call_started", "request_sent", "chunk", "batch_started", "tool_started"]
)
async def test_a_listener_can_interrupt_at_any_point_and_no_tool_runs(event_type):
    ran = []

    def act():
        ran.append(1)

    env = room(agent("alice", [calls("act")], tools=[act]))
    env.on(event_type, lambda _event: env.interrupt("alice"))
    env.predict("go")
    assert (await env.settle()).reason == "idle"
    assert (ran, len(logged(env, "interrupted"))) == ([], 1)


async def test_interrupt_all_holds_queued_mail_and_an_instruction_releases_only_its_recipients():
    team = [agent(name, [calls("wait"), "ok"], tools=[Gate().wait]) for name in ("alice", "bob")]
    env = room(*team)
    env.predict("go")
    await upcoming(env, "tool_started", lambda event: event.agent == "bob")
    env.predict("queued")
    env.interrupt_all()
    assert "holds the mail of alice, bob" in repr(await env.settle())
    env.predict("you only", "alice")
    assert (await env.settle()).reason == "paused"
    assert [said(member, "user") for member in team] == [["go", "queued", "you only"], ["go"]]
    env.resume()
    assert (await env.settle()).reason == "idle"
    assert said(team[1], "user") == ["go", "queued"]
