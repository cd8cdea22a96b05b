"""The design's properties, over random commands to a random team."""

import asyncio
import contextlib
import json
import logging
import random
import warnings
from collections import Counter

import msgspec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from maa_notebook import Limits, MaaError, Message
from maa_notebook.core import events as ev
from maa_notebook.core.errors import ContextOverflow
from maa_notebook.core.state import fold
from maa_notebook.runtime.environment import scheduler_of
from tests.support.endpoint import assert_strict
from tests.support.team import add, agent, batch, calls, logged, mails, publisher, room
from tests.support.view import View

NAMES = ["a", "b", "c"]
MOST_CALLS = 12


async def noisy(ticks: int) -> str:
    for _ in range(ticks):
        print("tick")
        await asyncio.sleep(0)
    return "tocked"


def random_agent(name, seed, requests):
    dice = random.Random(f"{seed}{name}")

    def reply(_messages):
        some_calls = [
            mails("hi there", dice.choice([*NAMES, None])),
            calls("add", a=1, b=dice.choice([2, "x"])),
            calls("noisy", ticks=3),
            calls("publish", title="T"),
        ]
        endings = ["a few words", "", OSError("down"), ContextOverflow("Too long."), {"reasoning": "hm hm"}]
        return (
            batch(*dice.choices(some_calls, k=dice.randint(1, 3)))
            if dice.random() < 0.6
            else dice.choice(endings)
        )

    tools = [add, noisy, publisher([])]
    return agent(name, reply, tools=tools, auto_compact=name == "a", before_call=requests.append)


async def ticks(count):
    for _ in range(count):
        await asyncio.sleep(0)


def commands(env, name, newcomer):
    def background(work):
        task = asyncio.ensure_future(work)
        task.add_done_callback(
            lambda done: done.cancelled() or isinstance(done.exception(), MaaError | None) or 1 / 0
        )

    return {
        "instruct": lambda: env.predict("do it", name),
        "broadcast": lambda: env.predict("all of you"),
        "outside": lambda: env.bus.put(Message("outsider", "psst", name)),
        "pause": env.pause,
        "resume": env.resume,
        "step": lambda: background(env.step()),
        "stop": lambda: background(env.stop()),
        "compact": lambda: background(env.agents[name].compact()),
        "interrupt": lambda: env.interrupt(name),
        "interrupt_all": env.interrupt_all,
        "retry": lambda: env.agents[name].retry(),
        "allow": lambda: env.confirmations[0].allow({"title": "U"}),
        "deny": lambda: env.confirmations[-1].deny(),
        "prompt": lambda: setattr(env.agents[name], "system_prompt", f"prompt {len(env.events)}"),
        "edit": lambda: env.agents[name].inbox.__setitem__(0, "edited"),
        "drop": lambda: env.agents[name].inbox.pop(0),
        "forget": lambda: env.agents[name].messages.pop(),
        "remove": lambda: env.remove_agent(name),
        "add": lambda: env.add_agent(newcomer()),
        "break": lambda: env.break_on(tool="add"),
    }


ACTIONS = list(commands(room(), "a", None))
scripts = st.lists(
    st.tuples(st.sampled_from(ACTIONS), st.sampled_from(NAMES), st.integers(0, 25)), min_size=5, max_size=30
)


async def play(seed, script):
    requests, failures = [], []
    asyncio.get_running_loop().set_exception_handler(lambda _loop, context: failures.append(context))
    limits = Limits(llm_calls=MOST_CALLS, depth=5, tool_rounds=4, concurrency=2)
    env = room(*(random_agent(name, seed, requests) for name in NAMES), limits=limits)
    view = View(env)
    view.send("hello")
    env.predict("start")
    for action, name, wait in script:
        with contextlib.suppress(MaaError, IndexError):
            commands(env, name, lambda name=name: random_agent(name, seed, requests))[action]()
        await ticks(wait)
        if wait % 3 == 0:
            assert view.fresh_snapshot() == (view.messages, view.items)
    env.tool_confirmation = "allow"
    await ticks(3)
    await env.settle()
    env.interrupt_all()
    assert view.fresh_snapshot() == (view.messages, view.items)
    view.presenter.close()
    await env.stop()
    assert failures == []
    return env, requests


def check_mail(env):
    """Each message reaches each recipient once and in order, unless a person drops it."""
    queues = {}
    for event in env.events:
        match event:
            case ev.AgentAdded():
                queues[event.agent] = []
            case ev.MessageSent():
                for name in event.recipients:
                    queues[name].append(event.message.id)
            case ev.InboxEdited():
                queues[event.agent][event.start : event.stop] = [message.id for message in event.messages]
            case ev.ModelCallStarted(summary=False):
                assert list(event.mail) == queues[event.agent] == sorted(set(event.mail))
                queues[event.agent] = []
    for name, member in env.agents.items():
        assert [message.id for message in member.inbox] == queues[name]


def check_results(env):
    """Each tool call has exactly one result, unless a person edits the call away."""
    if not logged(env, "history_edited"):
        made = Counter((e.agent, c.id) for e in logged(env, "model_call_finished") for c in e.reply.calls)
        closed = Counter((event.agent, event.call) for event in logged(env, "tool_finished"))
        closed.update(
            (event.message.sender, event.call) for event in logged(env, "message_sent") if event.call
        )
        assert made == closed


def check_limit(env):
    """Model calls never exceed the limit between two grants."""
    used = 0
    for event in env.events:
        may_grant = isinstance(event, ev.Resumed) or (
            event.type == "message_sent" and event.message.role == "user"
        )
        used = 0 if may_grant else used + isinstance(event, ev.ModelCallStarted)
        assert used <= MOST_CALLS


@settings(derandomize=True, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 1000), scripts)
def test_the_rules_hold_under_any_commands(caplog, seed, script):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        env, requests = asyncio.run(play(seed, script))
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []
    assert fold(env.events) == scheduler_of(env).log.state
    check_mail(env)
    check_results(env)
    check_limit(env)
    if "forget" not in {action for action, _name, _wait in script}:
        for body in requests:
            assert_strict(body)
    assert len(json.loads(msgspec.json.encode(env.events))) == len(env.events)
