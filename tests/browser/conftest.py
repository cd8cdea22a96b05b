"""A test that takes `run` passes on the widget and on the console. `in_widget` and `in_console` pick one."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from typing import Any

import pytest
from playwright.sync_api import Browser, expect

from tests.support import kernel
from tests.support.lab import FrontEnd, Jupyter, Notebook, chromium, jupyter, new_page

# Every test's first cell starts with this.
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

# Prints the link that `open` gives the kernel's browser, for the test's browser to follow.
OPEN_CONSOLE = """
import queue, webbrowser
from maa_notebook import MultiAgentWeb

links = queue.Queue()
webbrowser.open = lambda link: links.put(link) or True
web = MultiAgentWeb(env, port=0)
await web.start()
web.open()
print(links.get())
"""
WIDGET_SIZE = (1200, 640)


@dataclass(frozen=True)
class Console(FrontEnd):
    """The console's page. `notebook` holds its cells, if there is more than one."""

    execute: Callable[[str], str]
    notebook: Notebook | None = None

    def output(self, cell: int):
        return self.notebook.output(cell)

    def command(self, name: str) -> None:
        self.notebook.command(name)

    def reload(self) -> None:
        self.page.reload()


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
def in_widget(browser: Browser, lab: Jupyter) -> Iterator[Callable[..., Notebook]]:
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


@pytest.fixture
def in_console(
    browser: Browser, request: pytest.FixtureRequest, tmp_path: Path
) -> Iterator[Callable[..., Console]]:
    """Serve `env` from a kernel and open its page. Only a test with later cells pays for a JupyterLab."""
    problems: list[object] = []
    with ExitStack() as stack:

        def start(set_up: str, *later: str, size: tuple[int, int] = WIDGET_SIZE, **options: Any) -> Console:
            first = f"{PRELUDE}\n{OPEN_CONSOLE}\n{dedent(set_up)}"
            if later:
                notebook = stack.enter_context(request.getfixturevalue("lab").open(browser, [first, *later]))
                notebook.run_all()
                expect(notebook.output(0)).to_contain_text("ticket=")
                printed, cells = notebook.output(0).inner_text(), (notebook.execute, notebook)
            else:
                bare = stack.enter_context(kernel.started(tmp_path))
                printed, cells = bare.run(first).printed, (lambda code: bare.run(code).printed.strip(), None)
            # Opened last, it closes first, and never retries a port that the kernel has given up.
            page = stack.enter_context(new_page(browser, size=size, **options))
            page.on("pageerror", lambda error: problems.append(error))
            page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line))
            page.goto(printed.split()[0])
            console = Console(page, *cells)
            console.widget.wait_for()
            return console

        yield start
    assert problems == []


@pytest.fixture(params=["widget", "console"])
def run(request: pytest.FixtureRequest) -> Callable[..., Notebook | Console]:
    return request.getfixturevalue(f"in_{request.param}")


@pytest.fixture(scope="package")
def notebook_7() -> Iterator[Jupyter]:
    with jupyter("notebook") as server:
        yield server


@pytest.fixture
def in_notebook_7(notebook_7: Jupyter, in_widget: Callable[..., Notebook]) -> Callable[..., Notebook]:
    return lambda *cells, **options: in_widget(*cells, server=notebook_7, **options)


@pytest.fixture(params=["widget", "notebook_7"])
def in_notebook(request: pytest.FixtureRequest) -> Callable[..., Notebook]:
    """Like `in_widget`, and in Notebook 7 too."""
    return request.getfixturevalue(f"in_{request.param}")


@pytest.fixture(params=["widget", "notebook_7", "console"])
def run_anywhere(request: pytest.FixtureRequest) -> Callable[..., Notebook | Console]:
    """Like `run`, and in Notebook 7 too."""
    return request.getfixturevalue(f"in_{request.param}")
