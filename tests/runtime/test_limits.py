import asyncio

import pytest

from maa_notebook import Limits
from tests.support.team import add, agent, answers_all_mail, calls, logged, room, said


async def test_five_chatty_agents_stop_at_the_limit_lose_nothing_and_continue():
    team = [agent(f"a{n}", answers_all_mail()) for n in range(5)]
    env = room(*team, limits=Limits(depth=None, tool_rounds=None))
    env.predict("talk")
    for allowance in (1, 2):
        result = await env.settle()
        assert result.reason == "limit"
        assert "llm_calls=200" in repr(result)
        assert "resume()" in repr(result)
        assert len(logged(env, "model_call_started")) == 200 * allowance
        for member in team:
            addressed = [message for message in env.history() if message.sender != member.name]
            assert len(said(member, "user")) + len(member.inbox) == len(addressed)
        env.resume()


async def test_the_default_limits_end_a_broadcast_storm():
    env = room(*(agent(f"a{n}", answers_all_mail()) for n in range(5)))
    env.predict("talk")
    assert (await env.settle()).reason == "limit"


async def test_depth_is_exact_and_granted_anew():
    env = room(agent("a", answers_all_mail("b")), agent("b", answers_all_mail("a")), limits=Limits(depth=4))
    env.predict("go", "a")
    for depth in (4, 8):
        assert "depth=4" in repr(await env.settle())
        assert env.history()[-1].depth == depth
        env.resume()


async def test_tool_rounds_count_within_one_turn():
    env = room(agent("a", lambda _: calls("add", a=1, b=2), tools=[add]), limits=Limits(tool_rounds=3))
    env.predict("go")
    for rounds in (3, 6):
        assert "tool_rounds=3" in repr(await env.settle())
        assert len(logged(env, "tool_finished")) == rounds
        env.resume()


async def test_tokens_pause_before_the_next_call():
    env = room(agent("a", [calls("add", a=1, b=2), "done"], tools=[add]), limits=Limits(tokens=1))
    env.predict("go")
    assert "tokens=1" in repr(await env.settle())
    assert len(logged(env, "model_call_started")) == 1


async def test_an_instruction_grants_a_new_allowance_only_when_idle():
    env = room(agent("a"), limits=Limits(llm_calls=1))
    for _ in range(3):
        env.predict("go")
        assert (await env.settle()).reason == "idle"
    env.add_agent(agent("b"))
    env.predict("both")
    assert (await env.settle()).reason == "limit"
    env.predict("more", "a")
    assert (await env.settle()).reason == "limit"


async def test_an_ordinary_resume_grants_nothing():
    env = room(agent("a"), agent("b"), limits=Limits(llm_calls=1), paused=True)
    env.predict("go")
    await env.step()
    env.resume()
    assert (await env.settle()).reason == "limit"


async def test_concurrency_only_queues():
    env, counts = room(*(agent(f"a{n}", ["one two"]) for n in range(7)), limits=Limits(concurrency=2)), []
    env.on("*", lambda _event: counts.append(sum(a.status == "generating" for a in env.agents.values())))
    env.predict("go")
    assert (await env.settle()).reason == "idle"
    assert max(counts) == 2


async def test_stepping_stops_at_a_limit_until_it_is_raised():
    env = room(agent("a"), limits=Limits(llm_calls=0), paused=True)
    env.predict("go")
    with pytest.warns(UserWarning, match="llm_calls=0"):
        assert await env.step() is None
    env.limits.llm_calls = 5
    assert (await env.step()).text == "ok"
    assert (await env.settle()).reason == "paused"


def test_each_environment_has_its_own_limits():
    shared = Limits(depth=3)
    first, second = room(limits=shared), room(limits=shared)
    first.limits.depth = 9
    room().limits.depth = 9
    assert (second.limits.depth, shared.depth, room().limits.depth) == (3, 3, 30)


async def test_a_step_for_one_agent_waits_for_a_free_slot():
    env = room(agent("a", ["one two three"]), agent("b"), limits=Limits(concurrency=1), paused=True)
    env.predict("go")
    await asyncio.gather(env.step("a"), env.step("b"))
    calls_in_order = [event.type for event in env.events if event.type.startswith("model_call")]
    assert calls_in_order == ["model_call_started", "model_call_finished"] * 2
    assert (await env.settle(timeout=0)).reason == "paused"
