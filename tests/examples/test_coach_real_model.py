"""The coach on SmolLM2-1.7B behind llama.cpp, in JupyterLab. `scripts/check.py big-model` runs it."""

import os

import pytest
from playwright.sync_api import expect

from tests.support.lab import open_notebook
from tests.support.smollm import serving

EXPERTS = ["economy", "power", "position"]
COACH = """
import asyncio
from maa_notebook import LLM
from maa_notebook.examples.coach import SAMPLE_BOARDS, Coach

coach = Coach(LLM(temperature=0, max_tokens=60))
display(coach.env.widget())
"""
START = 'work = asyncio.create_task(coach.advise(SAMPLE_BOARDS["late"], timeout=None))'
# Notes each pane whose reply grows on the page at a time when all three are being written.
WATCH = """root => {
    const lengths = new Map();
    window.grown = new Set();
    new MutationObserver(() => {
        const replies = [...root.querySelectorAll(".maa-reply[aria-busy=true]:not(:has(.maa-waiting))")];
        for (const reply of replies.length === 3 ? replies : []) {
            const name = reply.closest("section").ariaLabel;
            if (reply.textContent.length > lengths.get(name)) window.grown.add(name);
            lengths.set(name, reply.textContent.length);
        }
    }).observe(root, { subtree: true, childList: true, characterData: true });
}"""


@pytest.mark.big_model
@pytest.mark.timeout(1800)
def test_on_a_real_model_the_three_panes_stream_together():
    with serving("1.7B") as served:
        env = {f"OPENAI_{name.upper()}": value for name, value in served.items()}
        with open_notebook([COACH], env=env, size=(1280, 1080)) as notebook:
            notebook.run_all()
            notebook.widget.evaluate(WATCH)
            notebook.execute(START)
            notebook.page.wait_for_function("() => window.grown.size === 3", timeout=900_000)
            if picture := os.environ.get("MAA_SCREENSHOT"):
                notebook.page.screenshot(path=picture)
            print(report := notebook.execute("print(await work)"))
            assert "Carries without items (cost 3 or more in the late phase): Ysolde, Sorrel." in report
            advised = "print([(r.agent, r.status, len(r.value.advice) > 20) for r in coach.results])"
            assert notebook.execute(advised) == str([(name, "ok", True) for name in EXPERTS])
            for name in EXPERTS:
                expect(notebook.pane(name)).not_to_contain_text("scripted")
