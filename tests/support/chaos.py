"""A random team under random commands."""

import asyncio
import contextlib
import random

from hypothesis import strategies as st

from maa_notebook import Limits, MaaError, Message
from maa_notebook.core.errors import ContextOverflow
from tests.support.team import add, agent, batch, calls, mails, publisher, room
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


async def play(seed, script, **options):
    requests, failures = [], []
    asyncio.get_running_loop().set_exception_handler(lambda _loop, context: failures.append(context))
    limits = Limits(llm_calls=MOST_CALLS, depth=5, tool_rounds=4, concurrency=2)
    env = room(*(random_agent(name, seed, requests) for name in NAMES), limits=limits, **options)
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
