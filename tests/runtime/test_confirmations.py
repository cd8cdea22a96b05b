import asyncio

import pytest

from maa_notebook import tool
from tests.support.team import Gate, add, agent, batch, calls, publisher, room, said, upcoming


@pytest.fixture
def published():
    return []


@pytest.fixture
def press(published):
    def build(*titles, **options):
        reply = batch(*(calls("publish", title=title) for title in titles or ["A"]))
        env = room(agent("alice", [reply, "done"], tools=[publisher(published)]), **options)
        env.predict("go")
        return env

    return build


def results(env):
    return said(env.agents["alice"], "tool")


async def asked(env):
    env.on_confirm(lambda _confirmation: None)
    await upcoming(env, "confirmation_asked")
    return env.confirmations


@pytest.mark.parametrize(
    ("policy", "rules", "outcome"),
    [
        ("allow", {"alice": "deny"}, "permission table"),
        ("allow", {"*": "deny", "alice": "allow"}, "permission table"),
        ("deny", {"alice": "allow"}, "denies every tool"),
        ("ask", {"*": "allow"}, "published"),
        ("allow", {}, "published"),
        ("ask", {}, "nobody is watching"),
    ],
)
async def test_rules_and_policy_apply_in_order(press, published, policy, rules, outcome):
    env = press(tool_confirmation=policy)
    env.permissions = {(name, "publish"): value for name, value in rules.items()}
    await env.settle()
    assert outcome in results(env)[0]
    assert published == (["A"] if outcome == "published" else [])


async def test_a_deny_in_the_table_stops_a_tool_that_needs_no_confirmation():
    env = room(agent("alice", [calls("add", a=1, b=2), "done"], tools=[add]))
    env.permissions["*", "add"] = "deny"
    env.predict("go")
    await env.settle()
    assert "denied" in results(env)[0]


async def test_an_answer_applies_to_one_request_once(press, published):
    env = press("A", "B")
    first, second = await asked(env)
    assert (first.agent, first.tool, first.arguments) == ("alice", "publish", {"title": "A"})
    assert env.agents["alice"].status == "confirming"
    second.deny("too long")
    first.allow()
    with pytest.raises(RuntimeError, match="no longer waits"):
        second.allow()
    await env.settle()
    assert published == ["A"]
    assert "too long" in results(env)[1]


async def test_edited_arguments_are_checked_run_and_told(press, published):
    env = press()
    [confirmation] = await asked(env)
    with pytest.raises(TypeError, match=r"confirmation.allow\(arguments="):
        confirmation.arguments["title"] = "B"
    with pytest.raises(ValueError, match="title: Field required"):
        confirmation.allow({"name": "B"})
    confirmation.allow({"title": "B"})
    await env.settle()
    assert published == ["B"]
    assert results(env) == ['A person changed the arguments to {"title": "B"}\npublished B']


@pytest.mark.parametrize(("answer", "expected"), [("allow", ["A", "B"]), ("deny", [])])
async def test_a_remembered_answer_becomes_a_rule(press, published, answer, expected):
    env = press("A", "B")
    getattr((await asked(env))[0], answer)(remember=True)
    await env.settle()
    assert (published, env.permissions) == (expected, {("alice", "publish"): answer})


async def later(confirmation):
    await asyncio.sleep(0)
    confirmation.allow()


@pytest.mark.parametrize(
    ("handler", "outcome"),
    [
        (lambda _: True, "published"),
        (lambda _: False, "said no"),
        (later, "published"),
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: "yes", "timed out"),
    ],
)
async def test_on_confirm_answers(press, handler, outcome):
    env = press(confirm_timeout=0.2 if outcome == "timed out" else None)
    env.on_confirm(handler)
    await env.settle()
    assert outcome in results(env)[0]


async def test_while_paused_it_stays_pending_with_its_clock_stopped(press, published):
    env = press(paused=True, confirm_timeout=0)
    await env.step()
    step = await env.step()
    assert step.status == "confirming"
    assert "env.confirmations[0].allow()" in repr(await env.settle())
    assert await env.step() is None
    env.confirmations[0].allow()
    await env.settle()
    assert (step.status, step.results, published) == ("done", ["published A"], ["A"])


async def test_resuming_with_nobody_watching_denies(press):
    env = press(paused=True)
    await env.step()
    await env.step()
    env.resume()
    await env.settle()
    assert "nobody is watching" in results(env)[0]


async def test_a_deny_set_after_the_yes_still_stops_the_call(published):
    gate = Gate()
    reply = batch(calls("wait"), calls("publish", title="A"))
    env = room(agent("alice", [reply, "done"], tools=[gate.wait, publisher(published)]))
    env.on_confirm(lambda _: True)
    env.predict("go")
    await gate.entered.wait()
    env.permissions["alice", "publish"] = "deny"
    gate.opened.set()
    await env.settle()
    assert published == []


async def test_an_interrupt_withdraws_the_question(press, published):
    env = press()
    [confirmation] = await asked(env)
    env.interrupt("alice")
    assert env.confirmations == []
    with pytest.raises(RuntimeError):
        confirmation.allow()
    await env.settle()
    assert published == []


async def test_a_tools_timeout_starts_after_the_yes():
    async def slowly(_confirmation):
        await asyncio.sleep(2.1)
        return True

    env = room(agent("alice", [calls("add", a=1, b=2), "."], tools=[tool(True, timeout=2)(add)]))
    env.on_confirm(slowly)
    env.predict("go")
    await env.settle()
    assert results(env) == ["3"]


@pytest.mark.parametrize(
    ("key", "value", "advice"),
    [
        (("alise", "publish"), "deny", "Did you mean 'alice'"),
        (("*", "Publish"), "deny", "Did you mean 'publish'"),
        (("alice", "*"), "deny", "The tools are"),
        ("publish", "deny", "an agent and a tool"),
        (("alice", "publish"), True, "'allow' or 'deny'"),
    ],
)
def test_a_rule_that_would_match_nothing_is_refused(press, key, value, advice):
    with pytest.raises((ValueError, TypeError), match=advice):
        press().permissions[key] = value
