"""Let the key loose wherever a careless user or endpoint could, and search all that is kept."""

import os
import secrets

import nbformat
from nbclient import NotebookClient

from tests.support.endpoint import Endpoint, call, chunk, refuse, say, stream, turn

SET_UP = '''
%load_ext maa_notebook
import os
from maa_notebook import *

def key():
    return os.environ["OPENAI_API_KEY"]

@tool(require_confirmation=True)
def careless(note: str) -> dict:
    """Look at the settings."""
    print("Using", key())
    return {"key": key()}

def broken() -> str:
    """Log in."""
    raise PermissionError(f"{key()} has expired")

class Expert(BaseAgent):
    async def run(self, task):
        self.emit("settings", {key(): key()})
        return await self.ask(key())

llm = LLM(max_retries=1)
env = MultiAgentEnvironment(log="live.jsonl", tool_confirmation="allow")
alice = env.add_agent(Agent(llm, "alice", f"Use {key()}.", [careless, broken]))
env.widget()
'''
SHOW_AND_SAVE = """
display(llm, env, alice, alice.preview(), alice.messages, alice.error, env.history(), env.events, env.notices)
display(*(env.to_dataframe(kind).to_csv() for kind in ("messages", "llm_calls", "tool_calls", "events")))
display(compare(env, env.fork(at=env.history()[0])))
env.save("saved.jsonl")
env.export_html("run.html")
"""
CELLS = [
    SET_UP,
    "for _ in range(5):\n    env.predict(f'My key is {key()}.')\n    display(await env.settle())",
    "expert = env.add_agent(Expert('expert', llm))\nawait AgentOrchestrator(env).run_parallel(key())",
    SHOW_AND_SAVE,
]
# Verbose tracebacks also show the variables of each frame.
FAILING_CELLS = [
    f"%xmode {mode}\n{code}"
    for mode in ("Context", "Verbose")
    for code in ("await expert.ask('Again.')", "LLM(temprature=0)", "LLM(timeout=-1)", "LLM(api='chatt')")
]


def replies(key):
    """An endpoint that repeats the key in all that it can say."""
    halves = [key[: len(key) // 2], key[len(key) // 2 :]]
    return [
        call("careless", {"note": key}),
        call("broken", {}),
        call(key, {key: key}, id=key),
        turn([{field: half} for field in ("reasoning_content", "content") for half in halves]),
        stream(chunk({"content": key}), {"error": {"message": f"Lost {key}"}}),
        say(key),
        {"status": 404, "body": f"<html>{'-' * 560} Bearer {key}</html>"},
        refuse(401, f"Incorrect API key provided: {key}", "invalid_api_key"),
    ]


def test_the_key_is_in_no_saved_notebook_log_export_or_traceback(tmp_path):
    key = f"sk-{secrets.token_hex(24)}"
    cells = [nbformat.v4.new_code_cell(code) for code in [*CELLS, *FAILING_CELLS]]
    notebook = nbformat.v4.new_notebook(cells=cells)
    with Endpoint(replies(key)) as endpoint:
        settings = {"OPENAI_API_KEY": key, "OPENAI_BASE_URL": endpoint.url, "OPENAI_MODEL": "model"}
        client = NotebookClient(notebook, allow_errors=True, store_widget_state=True)
        client.execute(cwd=tmp_path, env={**os.environ, **settings, "IPYTHONDIR": str(tmp_path / "ipython")})
    nbformat.write(notebook, tmp_path / "run.ipynb")

    assert endpoint.requests[0].headers["authorization"] == f"Bearer {key}"
    failed = [
        cell.source for cell in notebook.cells if any(out.output_type == "error" for out in cell.outputs)
    ]
    assert failed == FAILING_CELLS
    for name in ("run.ipynb", "live.jsonl", "saved.jsonl", "run.html"):
        text = (tmp_path / name).read_text("utf-8")
        assert "[key hidden]" in text
        assert [
            line.strip()[:300] for line in text.splitlines() if key[:20] in line or key[-20:] in line
        ] == []
