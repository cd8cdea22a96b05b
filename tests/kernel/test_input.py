"""A tool may ask the person through `input()`, and takes no answer that is not its own."""

import pytest

from tests.support.kernel import PATIENCE

TEAM = """
@tool(timeout={timeout})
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
    kernel.run(TEAM.format(timeout=None))
    cell = start(kernel, f"env.predict('go'); {wait}; result()")
    assert next_prompt(kernel) == "Colour?"
    kernel.client.input("teal")
    assert kernel.finish(cell).result == "'teal'"


@pytest.mark.parametrize("timeout", [1, None])
def test_a_prompt_that_nobody_answered_gives_way_to_the_next_cells(kernel, timeout):
    kernel.run(TEAM.format(timeout=timeout))
    first = start(kernel, "env.predict('go'); await env.settle(2)")
    assert next_prompt(kernel) == "Colour?"
    kernel.finish(first)
    second = start(kernel, "input('Mine?')")
    assert next_prompt(kernel) == "Mine?"
    kernel.client.input("mine")
    assert kernel.finish(second).result == "'mine'"
    assert "Nobody answered" in kernel.value("await env.settle(); result()")
