"""Each tool has its own `sys.stdout`, whatever the tools beside it do."""

import asyncio
import contextlib
import io
import sys
import threading
from types import ModuleType

from tests.support.team import Gate, agent, calls, logged, room, said


def outputs(env):
    return {event.agent: event.output for event in logged(env, "tool_finished")}


async def test_tools_that_redirect_at_once_each_get_only_their_own_prints():
    together, streams = threading.Barrier(3, timeout=60), (sys.stdout, sys.stderr)

    def python(word: str):
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
            together.wait()
            print(word)
            with contextlib.redirect_stdout(io.StringIO()):
                print("nested")
            sys.stderr.write(word)
            together.wait()
        print("afterwards")
        return out.getvalue()

    def chatter():
        together.wait()
        print("noise")
        together.wait()

    team = [agent(word, [calls("python", word=word), "end"], tools=[python]) for word in ("one", "two")]
    env = room(*team, agent("loud", [calls("chatter"), "end"], tools=[chatter]))
    env.predict("go")
    await env.settle()
    assert [said(member, "tool") for member in team] == [["one\none"], ["two\ntwo"]]
    assert outputs(env) == {"one": "afterwards\n", "two": "afterwards\n", "loud": "noise\n"}
    assert (type(sys), sys.stdout, sys.stderr) == (ModuleType, *streams)


async def test_a_redirect_catches_the_threads_that_its_tool_starts():
    before = sys.stdout

    def work():
        with contextlib.redirect_stdout(io.StringIO()):
            print("its own")
        print("from a thread")

    def python():
        with contextlib.redirect_stdout(io.StringIO()) as out:
            worker = threading.Thread(target=work)
            worker.start()
            worker.join()
        return out.getvalue()

    alice = agent("alice", [calls("python"), "end"], tools=[python])
    env = room(alice)
    env.predict("go")
    await env.settle()
    assert said(alice, "tool") == ["from a thread\n"]
    assert sys.stdout is before


async def test_a_tool_that_wraps_the_buffer_anew_does_not_close_it(monkeypatch):
    def rewrap():
        sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8")

    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO()))
    env = room(agent("alice", [calls("rewrap"), "end"], tools=[rewrap]))
    env.predict("go")
    await env.settle()
    assert (logged(env, "tool_finished")[0].status, sys.stdout.closed) == ("done", False)


async def test_a_stream_that_passes_text_on_reaches_the_card():
    class Shouting:
        def __init__(self, stream):
            self.write = lambda text: stream.write(text.upper())

    def shout():
        sys.stdout = Shouting(sys.stdout)  # and never puts it back
        print("hey")

    before, env = sys.stdout, room(agent("alice", [calls("shout"), "end"], tools=[shout]))
    env.predict("go")
    await env.settle()
    assert (outputs(env), sys.stdout) == ({"alice": "HEY\n"}, before)


async def test_a_cells_redirect_and_a_running_tool_leave_each_other_alone():
    gate, before = Gate(), sys.stdout

    async def slow():
        await gate.wait()
        print("tool")

    env = room(agent("alice", [calls("slow"), "end"], tools=[slow]))
    env.predict("go")
    await asyncio.wait_for(gate.entered.wait(), 60)
    with contextlib.redirect_stdout(io.StringIO()) as out:
        print("cell")
        gate.opened.set()
        await env.settle()
    assert (outputs(env), out.getvalue().startswith("cell\n"), sys.stdout) == (
        {"alice": "tool\n"},
        True,
        before,
    )
