"""Each limit that the manual states. `python -m tests.stress.limits NAME` tries one, in the current folder.

A trial takes a size. It raises, or returns what the user is told, if that size is refused.
"""

import asyncio
import json
import logging
import resource
import sys
import time
from logging.handlers import BufferingHandler
from pathlib import Path

from maa_notebook import LLM, Agent, BaseAgent, MaaError, compare, sweep
from maa_notebook.examples.coach import SAMPLE_BOARDS, load_board
from tests.support.endpoint import Endpoint, chunk, refuse, stream, turn
from tests.support.team import add, agent, calls, logged, room, upcoming
from tests.support.view import View
from tests.web.clients import Console

MOST_MEMORY = 2 * 2**30
MOST_CPU_SECONDS = 60
GIF = b"GIF89a"
TRIALS = {}


def limit(most, far_over):
    def register(trial):
        TRIALS[trial.__name__] = trial, most, far_over
        return trial

    return register


async def worked(member, text="Go.", **options):
    """Return a room in which `member` has followed an instruction, with a view and a log that loads."""
    Path("run.jsonl").unlink(missing_ok=True)
    env = room(member, log="run.jsonl")
    view = View(env)
    view.send("hello")
    env.predict(text, **options)
    await env.settle()
    assert view.fresh_snapshot() == (view.messages, view.items)
    assert env.load("run.jsonl").history() == env.history()
    view.presenter.close()
    env.log = None
    return env


async def error_after(reply):
    with Endpoint([reply, turn([{"content": "Done."}])]) as endpoint:
        alice = Agent(LLM("model", base_url=endpoint.url, max_retries=0), "alice", tools=[add])
        await worked(alice)
        return alice.error


async def outcome_of(function):
    env = await worked(agent("alice", [calls(function.__name__), "Done."], tools=[function]))
    [finished] = logged(env, "tool_finished")
    return finished


def padded(name, start, size):
    """Write a file of `size` bytes. One far too large has a hole, which takes no disk."""
    with Path(name).open("wb") as file:
        file.write(start.ljust(min(size, 2**25)))
        file.truncate(size)
    return name


@limit(64, 10**7)
async def name(size):
    await worked(agent("名" * size))


@limit(1_000_000, 10**8)
async def message(size):
    await worked(agent("alice"), "\n".ljust(size, "字"))


@limit(1_000_000, 10**8)
async def system_prompt(size):
    await worked(agent("alice", system_prompt="字" * size))


@limit(1_000_000, 10**8)
async def payload(size):
    env = room(expert := BaseAgent("expert"))
    expert.emit("news", ["x" * (size - len('[""]'))])
    assert len(env.history()) == 1


@limit(1_000_000, 10**8)
async def tool_result(size):
    finished = await outcome_of(_as_tool(lambda: "x" * size))
    return None if finished.status == "done" else finished.result


@limit(100_000, 10**7)
async def tool_output(size):
    finished = await outcome_of(_as_tool(lambda: [print("x" * 99) for _ in range(-(-size // 100))] and None))
    return finished.output[100_000:] or None


def _as_tool(function):
    def work() -> object:
        """Work."""
        return function()

    return work


@limit(20_000_000, 10**11)
async def image(size):
    await worked(agent("alice"), attachments=[padded("picture.gif", GIF, size)])


@limit(20, 10**6)
async def images(size):
    await worked(agent("alice"), attachments=[GIF + b"%d" % number for number in range(size)])


@limit(100_000, sys.maxsize)
async def cascade(size):
    logging.getLogger("maa_notebook").addHandler(errors := BufferingHandler(10))
    env = room(*(team := [BaseAgent("a"), BaseAgent("b")]))
    for member in team:
        member.subscribe(
            "ping", lambda sent, to=member: sent.payload < size and to.emit("ping", sent.payload + 1)
        )
    team[0].emit("ping", 0)
    assert len(env.history()) == min(size, 100_000) + 1
    return errors.buffer[0].getMessage().splitlines()[-1] if errors.buffer else None


@limit(8_000_000, 10**8)
async def stream_event(size):
    line = f"data: {json.dumps(chunk({'content': 'Hi.'}, 'stop'))}"
    return await error_after(stream(line.ljust(size)))


@limit(8_000_000, 5 * 10**7)
async def stream_event_in_many_lines(size):
    first = json.dumps({**chunk({"content": "Hi."}, "stop"), "notes": [{}]})[:-2] + "\n"
    line = ',{"note": "%s"}\n' % ("x" * 85)
    lines, rest = divmod(size - len(first) - len(',""]}\n'), len(line))
    event = f'{first}{line * lines},"{"x" * rest}"]}}'
    return await error_after(stream("data: " + event.replace("\n", "\ndata: ")))


@limit(4_000_000, 10**8)
async def reply(size):
    text = ("word " * 2000, "w" * (size % 10_000))
    return await error_after(turn([*[{"content": text[0]}] * (size // 10_000), {"content": text[1]}]))


@limit(4_000_000, 8_000_000)
async def reply_that_repeats_its_calls_name(size):
    text = '{"a": 1, "b": 2}'.ljust(size - len("c1" + "add "))
    pieces = ({"name": "add", "arguments": text[start : start + 40]} for start in range(0, len(text), 40))
    return await error_after(turn([{"tool_calls": [{"id": "c1", "function": piece}]} for piece in pieces]))


@limit(1_000, 50_000)
async def tool_calls(size):
    function = {"name": "add", "arguments": '{"a": 1, "b": 2}'}
    deltas = [{"tool_calls": [{"index": n, "id": f"c{n}", "function": function}]} for n in range(size)]
    return await error_after(turn(deltas))


@limit(900, 10**30)
async def asked_delay(size):
    with Endpoint([refuse(429, "Later.", headers={"retry-after": str(size)})]) as endpoint:
        env = room(Agent(LLM("model", base_url=endpoint.url), "alice"))
        outcome = upcoming(env, "*", lambda event: event.type in ("model_call_retrying", "model_call_failed"))
        env.predict("Go.")
        await outcome
        await env.stop()
        return env.agents["alice"].error


@limit(16 * 2**20, 2**28)
async def console_body(size):
    async with Console(room(agent("alice"))) as console:
        with Path(padded("body.json", b'{"content": "Go."}', size)).open("rb") as body:
            status, answer = await console.request("POST", "/instruction", data=body)
        return None if status == 200 else answer["error"]


@limit(2**20, 10**11)
async def permission_file(size):
    room().permissions.load(padded("rules.json", b"{}", size))


@limit(1_000_000, 10**11)
async def board_file(size):
    load_board(padded("board.json", Path(SAMPLE_BOARDS["early"]).read_bytes(), size))


@limit(12, 1000)
async def compared_runs(size):
    compare(*[await worked(agent("alice"))] * size)._repr_html_()


@limit(1_000_000, 10**18)
async def sweep_runs(size):
    """A million runs take too long, so the sweep is cancelled at its first."""
    began = asyncio.Event()
    running = asyncio.ensure_future(sweep(lambda n: began.set(), {"n": range(size)}, progress=False))
    running.add_done_callback(lambda _task: began.set())
    await began.wait()
    if not running.cancel():
        await running


async def refusal(trial, size):
    try:
        return await trial(size)
    except MaaError as error:
        return str(error)


async def main(name):
    trial, most, far_over = TRIALS[name]
    for size in (most, most + 1, far_over):
        started = time.process_time()
        told = await refusal(trial, size)
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(
            f"{name} {size:,}: {time.process_time() - started:.1f} s, {memory} MiB. {told}"[:300],
            file=sys.stderr,
        )
        assert (told is None) == (size == most)
        assert len(told or "") < 1000


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    asyncio.run(main(sys.argv[1]))
