"""A tool may ask the person through `input()`, and takes no answer that is not its own."""

import pytest

from tests.support.kernel import PATIENCE

TEAM = """
def ask():
    try:
        return input("Colour?")
    except EOFError:
        return input("Really not?")
alice = agent("alice", [calls("ask"), "done"], tools=[ask])
env = room(alice)
def result(): return alice.messages[2]["content"]
"""


def start(kernel, code):
    return kernel.send("execute_request", {"code": code, "silent": False, "allow_stdin": True})


def next_prompt(kernel):
    return kernel.client.get_stdin_msg(timeout=PATIENCE)["content"]["prompt"]


@pytest.mark.parametrize("wait", ["await env.settle()", "env.settle_sync()"])
def test_a_tool_gets_its_answer_while_a_cell_waits(kernel, wait):
    kernel.run(TEAM)
    cell = start(kernel, f"env.predict('go'); {wait}; result()")
    assert next_prompt(kernel) == "Colour?"
    kernel.client.input("teal")
    assert kernel.finish(cell).result == "'teal'"


@pytest.mark.parametrize("then", ["env.interrupt('alice')", "pass"])
def test_a_prompt_that_nobody_answered_gives_way_to_the_next_cells(kernel, tmp_path, then):
    kernel.run(TEAM)
    seen = tmp_path / "seen"
    waiting = f"while not os.path.exists({str(seen)!r}): await asyncio.sleep(0.01)"
    first = start(kernel, f"import os; env.predict('go')\n{waiting}\n{then}")
    assert next_prompt(kernel) == "Colour?"
    seen.touch()
    kernel.finish(first)
    second = start(kernel, "input('Mine?')")
    assert next_prompt(kernel) == "Mine?"
    kernel.client.input("mine")
    assert kernel.finish(second).result == "'mine'"
    ended = "while 'still running' in result(): await asyncio.sleep(0.01)"
    assert "EOFError" in kernel.value(f"await env.settle()\n{ended}\nresult()")
