from collections.abc import Callable, Iterator
from contextlib import ExitStack
from textwrap import dedent
from typing import Any

import pytest
from playwright.sync_api import Browser

from tests.support.lab import Jupyter, Notebook, chromium, jupyter

# Every notebook starts with this, and ends its first cell by displaying the widget.
PRELUDE = '''
%load_ext maa_notebook
from maa_notebook import LLM, Agent, MultiAgentEnvironment, ScriptedLLM, tool

env = MultiAgentEnvironment()
published = []

@tool(require_confirmation=True)
def publish(title: str) -> str:
    """Publish a piece."""
    print("printing", title)
    published.append(title)
    return f"published {title}"

def add(name, replies, delay=0.0, **options):
    return env.add_agent(Agent(llm=ScriptedLLM(replies, delay=delay), name=name, **options))

def call(name, **arguments):
    return {"tool_calls": [{"name": name, "arguments": arguments}]}

def publisher(messages):
    """Publish under the title that the mail ends with, then repeat the tool's result."""
    last = messages[-1]
    if last["role"] == "tool":
        return f"The tool said: {last['content']}"
    return call("publish", title=last["content"].split()[-1])
'''


# Playwright runs an event loop in this thread, so it must be gone before any other folder's tests.
@pytest.fixture(scope="package")
def browser() -> Iterator[Browser]:
    with chromium() as started:
        yield started


@pytest.fixture(scope="package")
def lab() -> Iterator[Jupyter]:
    with jupyter() as server:
        yield server


@pytest.fixture
def run(browser: Browser, lab: Jupyter) -> Iterator[Callable[..., Notebook]]:
    """Start Run All on a cell that sets up `env` and any later cells, and wait for the widget."""
    script_errors: list[Exception] = []
    with ExitStack() as notebooks:

        def start(set_up: str, *later: str, server: Jupyter = lab, **options: Any) -> Notebook:
            first = f"{PRELUDE}\n{dedent(set_up)}\ndisplay(env.widget())"
            notebook = notebooks.enter_context(server.open(browser, [first, *later], **options))
            notebook.page.on("pageerror", lambda error: script_errors.append(error))
            notebook.run_all()
            notebook.widget.wait_for()
            return notebook

        yield start
    # anywidget loads the bundle from a blob, which tells its errors from Jupyter's.
    assert [error for error in script_errors if "blob:" in str(getattr(error, "stack", ""))] == []
