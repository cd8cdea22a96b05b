import asyncio

import pytest

from maa_notebook import Message
from tests.support.team import Gate, add, agent, calls, logged, mails, room


def pair(**options):
    alice = agent("alice", [calls("add", a=1, b=2), mails("it is 3", "bob"), "sent"], tools=[add])
    env = room(alice, agent("bob", [{"reasoning": "hm", "content": "thanks"}], topics=["news"]), **options)
    env.predict("add", "alice")
    return env


async def test_steps_come_in_the_order_that_next_steps_gives():
    env, taken = pair(paused=True), []
    while env.next_steps:
        expected, step = env.next_steps[0], await env.step()
        assert (step.agent, step.kind) == (expected.agent, expected.kind)
        taken.append(f"{step.agent} {step.kind}")
    assert taken == ["alice model", "alice tools", "alice model", "alice tools", "bob model", "alice model"]
    assert await env.step() is None
    assert env.paused


async def test_a_step_shows_what_went_in_and_what_came_out():
    env = pair(paused=True)
    preview = env.agents["alice"].preview()
    model, tools = await env.step(), await env.step()
    assert (model.request, model.mail, model.calls) == (preview, env.history(), tools.calls)
    assert model.usage.total_tokens > 0
    assert (
        repr(model) == 'alice\'s model step: done\n  read: user → alice: add\n  call: add({"a": 1, "b": 2})'
    )
    assert repr(tools) == 'alice\'s tools step: done\n  call: add({"a": 1, "b": 2})\n  result: 3'
    assert "<td" in tools._repr_html_()


async def test_step_for_one_agent_passes_the_others():
    env = pair(paused=True)
    assert await env.step("bob") is None
    env.predict("hello", "bob")
    step = await env.step("bob")
    assert (step.reasoning, step.text) == ("hm", "thanks")
    assert [waiting.agent for waiting in env.next_steps] == ["alice"]


async def test_steps_asked_for_together_run_one_after_the_other():
    env = pair(paused=True)
    assert [step.kind for step in await asyncio.gather(env.step(), env.step())] == ["model", "tools"]


async def test_a_pause_lets_running_steps_finish_and_an_instruction_does_not_undo_it():
    gate = Gate()
    env = room(agent("alice", [calls("wait"), "done"], tools=[gate.wait]))
    env.predict("go")
    await gate.entered.wait()
    env.pause()
    env.predict("more")
    assert (await env.settle(timeout=0.01)).reason == "timeout"
    gate.opened.set()
    assert (await env.settle()).reason == "paused"
    assert [event.status for event in logged(env, "tool_finished")] == ["done"]
    assert len(logged(env, "model_call_started")) == 1


@pytest.mark.parametrize(
    ("conditions", "stops"),
    [
        ({"agent": "bob"}, ["bob calls its model on 1 message"]),
        ({"tool": "add"}, ["alice runs add"]),
        ({"agent": "bob", "tool": "add"}, []),
        ({"when": lambda step: step.kind == "tools"}, ["alice runs add", "alice runs send_message"]),
    ],
)
async def test_a_breakpoint_pauses_once_before_each_matching_step(conditions, stops):
    env, seen = pair(), []
    env.break_on(**conditions)
    while (result := await env.settle()).reason == "paused":
        assert "breakpoint" in repr(result)
        seen.append(env.next_steps[0].summary)
        env.resume()
    assert seen == stops


async def test_a_breakpoint_on_a_topic_and_its_removal():
    env = room(agent("bob", topics=["news"]))
    remove = env.break_on(topic="news")
    for expected in ("paused", "idle"):
        env.bus.put(Message("wire", "flash", topic="news"))
        assert (await env.settle()).reason == expected
        remove()
        env.resume()
        await env.settle()


async def test_a_condition_that_raises_pauses_and_says_why():
    env = pair()
    env.break_on(when=lambda step: step.tool)
    assert "Did you mean 'tools'" in repr(await env.settle())


def test_a_misspelt_breakpoint_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'bob'"):
        pair().break_on(agent="bobb")
    with pytest.raises(ValueError, match="Did you mean 'send_message'"):
        pair().break_on(tool="sendmessage")


async def test_text_reprs_are_the_same_in_every_run():
    env = pair()
    result = await env.settle()
    assert repr(env) == "<MultiAgentEnvironment 'room': 2 agents, 2 messages>"
    assert repr(env.agents["bob"]) == "<Agent 'bob' on scripted: idle, 2 messages, 0 unread>"
    assert repr(result).startswith("<Settled idle: Nothing is left to do.")
    assert all("thanks" in shown._repr_html_() for shown in (env, env.agents["bob"]))
