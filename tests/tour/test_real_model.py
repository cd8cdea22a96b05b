"""The main job, on SmolLM2-1.7B behind llama.cpp, in JupyterLab. `scripts/check.py big-model` runs it."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.lab import open_notebook
from tests.support.smollm import serving

SLOW = 300_000  # milliseconds
ROOM = '''\
%load_ext maa_notebook
from maa_notebook import LLM, Agent, MultiAgentEnvironment, tool

@tool(require_confirmation=True)
def publish(title: str) -> str:
    """Publish the finished piece."""
    return f"published {title}"

llm = LLM(temperature=0)
env = MultiAgentEnvironment(name="room")
alice = env.add_agent(Agent(llm, "alice", "You are alice, an editor.", tools=[publish]))
bob = env.add_agent(Agent(llm, "bob", "You answer questions and tell stories."))
display(env.widget())'''
WATCH = """
import asyncio
from collections import Counter

def without_tools(body):
    del body["tools"]  # Offered send_message, this small model sends a question back unanswered.

bob.before_call = without_tools
chunks = Counter()
env.on("chunk", lambda chunk: chunks.update([chunk.agent]))
"""


@pytest.mark.big_model
@pytest.mark.timeout(1800)
def test_a_real_model_mails_answers_is_interrupted_and_waits_for_allow():
    with serving("1.7B") as served:
        env = {f"OPENAI_{name.upper()}": value for name, value in served.items()}
        with open_notebook([ROOM], env=env, size=(1280, 1080)) as notebook:
            notebook.run_all()
            notebook.execute(WATCH)
            alice, bob = notebook.pane("alice"), notebook.pane("bob")

            notebook.instruct("Ask bob what the capital of France is.", "alice")
            expect(bob).to_contain_text(re.compile(r"◀\s*alice"), timeout=SLOW)
            expect(bob).to_contain_text("Paris", timeout=SLOW)
            streamed = "print((await env.settle()).reason, chunks['alice'] > 3, chunks['bob'] > 3)"
            assert notebook.execute(streamed) == "idle True True"

            notebook.execute("chunks.clear()")
            notebook.instruct("Write a long story about the sea.", "bob")
            notebook.execute("while chunks['bob'] < 60: await asyncio.sleep(0.1)")
            notebook.button("Interrupt bob").click()
            expect(bob).to_contain_text("Interrupted")
            kept = "print(bob.status, env.events[-1].text == bob.last_text != '')"
            assert notebook.execute(kept) == "idle True"

            notebook.instruct("Publish the piece with the title Paris.", "alice")
            expect(notebook.button("Allow")).to_be_visible(timeout=SLOW)
            results = (
                "print([e.result for e in env.events if e.type == 'tool_finished' and e.status == 'done'])"
            )
            assert notebook.execute(results) == "[]"
            if picture := os.environ.get("MAA_SCREENSHOT"):
                notebook.page.screenshot(path=picture)
            notebook.button("Allow").click()
            expect(alice).to_contain_text("published Paris")
