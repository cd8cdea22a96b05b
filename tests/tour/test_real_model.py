"""The main job, on SmolLM2-1.7B behind llama.cpp, in JupyterLab. `scripts/check.py big-model` runs it."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.lab import open_notebook
from tests.support.smollm import serving

SLOW = 300_000  # milliseconds
ROOM = '''
%load_ext maa_notebook
from maa_notebook import LLM, Agent, MultiAgentEnvironment, tool

@tool(require_confirmation=True)
def publish(title: str) -> str:
    """Publish the finished piece."""
    return f"published {title}"

llm = LLM(temperature=0)
env = MultiAgentEnvironment(name="room")
alice = env.add_agent(Agent(llm, "alice", "You are alice, an editor.", tools=[publish]))
bob = env.add_agent(Agent(llm, "bob", "You are bob. Answer alice with send_message."))
display(env.widget())
'''
WATCH = """
from collections import Counter
chunks = Counter()
env.on("chunk", lambda chunk: chunks.update([chunk.agent]))
# A small model can echo its peer for ever.
env.bus.add_listener(lambda message: message.sender == "bob" and setattr(alice, "peers", []))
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
            expect(alice).to_contain_text(re.compile(r"◀\s*bob"), timeout=SLOW)
            streamed = "print((await env.settle()).reason, chunks['alice'] > 3, chunks['bob'] > 3)"
            assert notebook.execute(streamed) == "idle True True"

            notebook.execute(
                "bob.system_prompt = 'You are bob, a storyteller.'; bob.messages = []; chunks.clear()"
            )
            notebook.instruct("Write a long story about the sea.", "bob")
            notebook.execute("import asyncio\nwhile chunks['bob'] < 40: await asyncio.sleep(0.1)")
            notebook.button("Interrupt bob").click()
            expect(bob).to_contain_text("Interrupted")
            assert notebook.execute("print(bob.status, len(bob.last_text) > 40)") == "idle True"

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
