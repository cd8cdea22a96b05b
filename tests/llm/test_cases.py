"""Whole turns of real agents against endpoints that misbehave. `cases/README.md` describes the files."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from maa_notebook import LLM, Agent, Message, MultiAgentEnvironment
from tests.support.endpoint import CUT, STALL, assert_strict, call, chunk, refuse, say, stream, turn

CASES = sorted(Path(__file__).with_name("cases").glob("*.json"))


@pytest.fixture
async def env():
    environment = MultiAgentEnvironment()
    yield environment
    await environment.stop()


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
async def test_wire_case(serve, env, path):
    case = json.loads(path.read_bytes())
    expect, endpoint, ran = case["expect"], serve(*case["replies"]), []

    async def add(a: int, b: int) -> int:
        """Add two integers."""
        ran.append(["add", {"a": a, "b": b}])
        return a + b

    async def now() -> str:
        """Tell the time."""
        ran.append(["now", {}])
        return "12:00"

    async def echo(text: str) -> str:
        """Repeat a text."""
        ran.append(["echo", {"text": text}])
        return text

    agent = env.add_agent(Agent(LLM(case["model"], base_url=endpoint.url), "alice", tools=[add, now, echo]))
    env.predict("Go")
    await env.settle()

    assert ran == expect["calls"]
    assert (agent.last_text or None) == expect["text"]
    assert (agent.error is None) == (expect["error"] is None)
    assert (expect["error"] or "").lower() in (agent.error or "").lower()
    assert len(endpoint.requests) <= expect.get("max_requests", 5)
    if "min_wait_s" in expect:
        assert endpoint.requests[1].at - endpoint.requests[0].at >= expect["min_wait_s"]
    last = json.dumps(endpoint.bodies[-1])
    assert [text for text in expect.get("replayed", ()) if text not in last] == []
    assert [text for text in expect.get("not_replayed", ()) if text in last] == []
    for body in endpoint.bodies:
        assert_strict(body)


def failing(reply, chance):
    """Return `reply` spoilt in one of the ways in which endpoints fail."""
    *unfinished, _finish, _usage, _done = reply["events"]
    begun = unfinished[: chance.randint(1, len(unfinished))]
    return chance.choice(
        [
            refuse(429, "Too many requests", headers={"retry-after": "0.01"}),
            refuse(500, "Oops"),
            {"status": 502, "body": "<h1>Bad Gateway</h1>"},
            refuse(503, "Overloaded"),
            stream(*begun),
            stream(*begun, CUT),
            stream(*begun, b'data: {"choi'),
            stream(*begun, {"error": {"code": 502, "message": "The upstream host hung up"}}),
        ]
    )


async def test_five_agents_lose_and_double_nothing_when_three_requests_in_ten_fail(serve, env):
    names, steps = ["ann", "ben", "cat", "dan", "eve"], 8
    chances = {name: random.Random(name) for name in names}
    recorded, failures = Counter(), Counter()

    def answer(body):
        name = next(name for name in names if f"<{name}>" in body["messages"][0]["content"])
        step = sum(message["role"] == "tool" for message in body["messages"])
        if step < steps:
            reply = call("record", {"entry": f"{name} {step}"})
        elif step == steps:
            reply = call("send_message", {"content": f"{name} has finished"})
        else:
            reply = say("That is all from me.")
        failed = chances[name].random() < 0.3
        failures[failed] += 1
        return failing(reply, chances[name]) if failed else reply

    async def record(entry: str) -> str:
        """Record an entry."""
        recorded[entry] += 1
        return "recorded"

    endpoint = serve(answer)
    llm = LLM("m", base_url=endpoint.url)
    agents = [env.add_agent(Agent(llm, name, f"<{name}>", [record])) for name in names]
    env.predict("Go")
    if (await env.settle()).reason == "error":
        for agent in filter(lambda agent: agent.error, agents):
            agent.retry()

    assert (await env.settle()).reason == "idle"
    assert failures[True] >= 0.2 * failures.total()
    assert recorded == {f"{name} {step}": 1 for name in names for step in range(steps)}
    for agent in agents:
        mail = "".join(message["content"] for message in agent.messages if message["role"] == "user")
        assert [mail.count(f"{name} has finished") for name in names] == [n != agent.name for n in names]
        said = {message["content"] for message in agent.messages if message["role"] == "assistant"}
        assert said == {None, "That is all from me."}
    for body in endpoint.bodies:
        assert_strict(body)


async def test_an_empty_reply_is_left_out_of_later_requests(serve, env):
    endpoint = serve(turn([{"reasoning_content": "Nothing to say."}]), say("Hi"))
    agent = env.add_agent(Agent(LLM("m", base_url=endpoint.url), "alice"))
    for instruction in "Hello?", "Anyone?":
        env.predict(instruction)
        await env.settle()
    assert agent.last_text == "Hi"
    assert_strict(endpoint.bodies[1])


async def test_a_thinking_model_is_satisfied_after_an_interrupt_mail_and_a_change_of_model(serve, env):
    asks_the_time = {"tool_calls": [{"id": "a", "function": {"name": "now"}}]}
    thoughtful = turn([{"reasoning_content": "I need the time."}, asks_the_time])
    replies = iter([thoughtful, stream(chunk({"content": "It is"}), STALL), say("Noon.")])

    def demanding(body):
        if all("reasoning_content" in message for message in body["messages"] if "tool_calls" in message):
            return next(replies)
        return refuse(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")

    async def now() -> str:
        """Tell the time."""
        return "12:00"

    thinker, plain = serve(demanding), serve(call("now", {}), say("Twelve."))
    thinking_llm = LLM("m", base_url=thinker.url)
    agent = env.add_agent(Agent(thinking_llm, "alice", tools=[now]))
    env.predict("What time is it?")
    await thinker.received(2)
    env.interrupt("alice")
    for agent.llm in LLM("m", base_url=plain.url), thinking_llm:
        env.bus.put(Message("bob", "And now?", "alice"))
        await env.settle()

    assert (agent.error, agent.last_text) == (None, "Noon.")
    assert "reasoning" not in json.dumps(plain.bodies)
    thoughts = [m["reasoning_content"] for m in thinker.bodies[-1]["messages"] if "tool_calls" in m]
    assert thoughts == ["I need the time.", " "]
    assert_strict(thinker.bodies[-1])
