import pytest

# Nothing here sets a timer, so only the signal itself can wake the loop.
STUCK = """
import threading
gate, released = Gate(), threading.Event()
def hold(): return released.wait()
tools = [tool(timeout=None)(function) for function in (gate.wait, hold)]
env = room(agent("alice", [calls({name!r}), "done"], tools=tools))
env.on("tool_started", lambda _: print("started", flush=True));
"""


def press_stop(kernel, wait):
    cell = kernel.queue(f"env.predict('go')\n{wait}")
    kernel.wait_for_print("started")
    kernel.manager.interrupt_kernel()
    return kernel.finish(cell)


@pytest.mark.parametrize("tool", ["wait", "hold"])
@pytest.mark.parametrize("wait", ["await env.settle()", "env.settle_sync()", "await env.run()"])
def test_the_stop_button_pauses_and_the_running_step_lives_on(bare, wait, tool):
    bare.run(STUCK.format(name=tool))
    assert press_stop(bare, wait).error.startswith(("KeyboardInterrupt", "CancelledError"))
    assert bare.value("env.paused, env.agents['alice'].status") == "(True, 'tool_calling')"
    assert "stop button" in bare.value("gate.opened.set(); released.set(); await env.settle()")
    assert bare.value("env.resume(); env.settle_sync(); env.agents['alice'].last_text") == "'done'"


def test_the_stop_button_never_lands_in_a_busy_agent(kernel):
    kernel.run("""
env = room(*(agent(name, lambda _: "word " * 10**5) for name in "abc"))
stop = env.on("chunk", lambda _: (stop(), print("started", flush=True)))
""")
    assert press_stop(kernel, "env.settle_sync()").error.startswith("KeyboardInterrupt")
    assert kernel.value("env.paused, {a.status for a in env.agents.values()}") == "(True, {'generating'})"


def test_a_timeout_of_the_users_own_pauses_nothing(kernel):
    kernel.run(STUCK.format(name="wait"))
    assert (
        "TimeoutError"
        in kernel.finish(kernel.queue("env.predict('go'); await asyncio.wait_for(env.settle(), 0.01)")).error
    )
    assert kernel.value("env.paused") == "False"


BATCH = """
import threading, time
from tests.support.team import batch
started, released = [], threading.Event()
def on_a_thread(n: int): started.append(n); released.wait()
async def on_the_loop(n: int): started.append(n); time.sleep(0.3)
env = room(agent("alice", [batch(*(calls({name!r}, n=n) for n in range(40))), "done"], tools=[{name}]))
stop = env.on("tool_started", lambda _: (stop(), print("started", flush=True)))
"""


@pytest.mark.parametrize(
    "wait", ["await env.settle()", "env.settle_sync()", "await env.step(); await env.step()"]
)
def test_the_stop_button_starts_no_more_calls_of_a_batch(kernel, wait):
    kernel.run(BATCH.format(name="on_a_thread"))
    press_stop(kernel, wait)
    assert "Next, alice runs" in kernel.value("released.set(); await env.settle()")
    assert kernel.value("started") == "[0]"
    assert kernel.value("env.resume(); env.settle_sync(); started == list(range(40))") == "True"


@pytest.mark.parametrize("wait", ["await env.settle()", "env.settle_sync()"])
def test_nor_when_its_tools_hold_the_loop(kernel, wait):
    kernel.run(BATCH.format(name="on_the_loop"))
    press_stop(kernel, wait)
    assert "Next, alice runs" in kernel.value("await env.settle()")
