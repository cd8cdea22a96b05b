"""The README's first command and its notebook, as a newcomer meets them."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support.lab import open_notebook
from tests.support.smollm import gguf_path

TOUR = Path(__file__).parents[2] / "notebooks" / "01_tour.ipynb"


@pytest.mark.parametrize(
    ("app", "size", "restart"),
    [("lab", (1366, 768), False), ("lab", (1920, 970), True), ("notebook", (1366, 650), False)],
)
def test_with_no_key_the_tour_shows_streaming_a_card_an_interrupt_and_a_confirmation(app, size, restart):
    with open_notebook(TOUR, app=app, size=size, windowed=True) as notebook:
        notebook.command("notebook:restart-run-all" if restart else "notebook:run-all-cells")
        if restart:
            notebook.page.get_by_role("dialog").locator(".jp-mod-accept").click()
        expect(notebook.output(1)).to_contain_text("This team is SCRIPTED")
        expect(notebook.pane("bob")).to_contain_text("The haiku began")
        expect(notebook.pane("bob")).to_contain_text("Interrupted")
        expect(notebook.pane("alice")).to_contain_text("count_words")
        expect(notebook.button("Allow")).to_be_visible()
        expect(notebook.widget).to_be_in_viewport(ratio=0.99)  # Nothing here has scrolled.
        notebook.button("Allow").click()
        expect(notebook.pane("alice")).to_contain_text("Rain is published.")


def test_the_tour_runs_on_a_local_model(tmp_path):
    tour = nbformat.read(TOUR, as_version=4)
    [team] = [cell for cell in tour.cells if "env.add_agent(" in cell.source]
    # Sampled freely, a reply may be blank or begin with anything.
    team.source += "\nalice.before_call = bob.before_call = lambda body: {**body, 'temperature': 0}"
    nbformat.write(tour, greedy := tmp_path / TOUR.name)
    with open_notebook(greedy, env={"MAA_TOUR_LOCAL": str(gguf_path("135M"))}) as notebook:
        notebook.run_all()
        expect(notebook.output(1)).to_contain_text("This team runs on SmolLM2-135M")
        answer = notebook.execute("""
spoke = asyncio.Event()
env.on("chunk", lambda chunk: chunk.agent == "alice" and chunk.text.strip() and spoke.set())
if not alice.last_text:
    await spoke.wait()
env.interrupt_all()
print(bool(alice.last_text or alice.messages[-1]["role"] == "tool"), alice.error)
""")
        assert answer == "True None"
        expect(notebook.pane("alice")).not_to_contain_text("scripted")


def test_an_exported_notebook_shows_the_transcript(tmp_path):
    cells = [
        "from maa_notebook import *\nenv = MultiAgentEnvironment()\nenv.widget()",
        "env.add_agent(Agent(ScriptedLLM(['Fine' + ' <i>words</i>']), 'alice'))\nenv.predict('go');",
        "await env.settle();",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbformat.write(notebook, tmp_path / "run.ipynb")
    export = [sys.executable, "-m", "nbconvert", "--execute", "--to=html", "run.ipynb"]
    subprocess.run(export, cwd=tmp_path, check=True)
    assert "Fine &lt;i&gt;words&lt;/i&gt;</td>" in (tmp_path / "run.html").read_text("utf-8")
