import asyncio
import gc
import subprocess
import sys
import weakref

import pytest

from tests.support.team import Gate, agent, calls, logged, room, said
from tests.support.view import View


async def test_run_lasts_until_stop_and_it_can_start_again():
    gate = Gate()
    alice = agent("alice", [calls("wait"), "back"], tools=[gate.wait])
    env = room(alice)
    running = asyncio.create_task(env.run())
    env.predict("go")
    await gate.entered.wait()
    env.predict("next")
    settling = asyncio.create_task(env.settle())
    await asyncio.sleep(0)
    await env.stop()
    await running
    assert "stopped" in repr(await settling)
    assert (asyncio.all_tasks(), len(alice.inbox)) == ({asyncio.current_task()}, 1)
    await env.settle()
    assert alice.last_text == "back"


def test_a_turn_left_by_a_closed_loop_goes_on_without_repeating_its_tool():
    gate = Gate()
    alice = agent("alice", [calls("wait"), "back"], tools=[gate.wait])
    env = room(alice)

    async def leave_early():
        env.predict("go")
        await gate.entered.wait()

    asyncio.run(leave_early())
    assert (alice.status, [event.status for event in logged(env, "tool_finished")]) == (
        "waiting",
        ["interrupted"],
    )
    assert asyncio.run(env.settle()).reason == "idle"
    assert (alice.last_text, len(logged(env, "tool_started"))) == ("back", 1)


def test_blocking_twins_share_one_loop_in_a_script():
    gate = Gate()
    alice = agent("alice", [calls("wait"), "done"], tools=[gate.wait])
    env = room(alice)
    env.predict("go")
    assert env.step_sync().kind == "model"
    env.resume()
    assert env.settle_sync(timeout=0.01).reason == "timeout"
    gate.opened.set()
    assert env.settle_sync().reason == "idle"
    assert said(alice, "tool") == ["opened"]


async def test_a_twin_inside_a_running_loop_says_to_await():
    with pytest.raises(RuntimeError, match=r"Use `await` with settle\(\)"):
        room().settle_sync()


async def test_another_thread_can_wait_for_a_running_environment():
    env = room(agent("alice"), paused=True)
    env.predict("go")
    assert (await asyncio.to_thread(env.step_sync)).text == "ok"


def test_a_script_exits_silently_with_a_tool_stuck_and_a_step_unfinished():
    code = """
import threading
from tests.support.team import *
def stuck(): threading.Event().wait()
env = room(agent("alice", [calls("stuck")], tools=[stuck]))
env.widget()
env.predict("go")
print(env.settle_sync(timeout=0.2).reason)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "timeout\n", "")


@pytest.mark.parametrize("with_widget", [False, True])
async def test_a_dropped_environment_frees_its_tasks_and_memory(with_widget):
    gate = Gate()
    env = room(agent("alice", [calls("wait")], tools=[gate.wait]))
    if with_widget:
        env.widget()
    env.predict("go")
    await gate.entered.wait()
    [task] = asyncio.all_tasks() - {asyncio.current_task()}
    member = weakref.ref(env.agents["alice"])
    del env
    gc.collect()
    await asyncio.wait([task])
    del task
    await asyncio.sleep(0)
    gc.collect()
    assert member() is None


async def test_an_idle_environment_has_no_task_and_no_timer():
    env = room(agent("alice"))
    view = View(env)
    view.send("hello")
    env.predict("go")
    await env.settle()
    await view.until(lambda: view.state["events"] == len(env.events))
    assert asyncio.all_tasks() == {asyncio.current_task()}
    assert [timer for timer in asyncio.get_running_loop()._scheduled if not timer.cancelled()] == []
    view.presenter.close()
