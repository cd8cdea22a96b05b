import ast
import re
from pathlib import Path

from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from maa_notebook import ScriptedLLM
from tests.support.team import agent, room

DOCS = Path(__file__).parents[2] / "docs"


async def run_page(name, **names):
    """Run its blocks marked `python`. One marked `py` needs a cluster, and has its own test."""
    code = "\n".join(re.findall(r"```python\n(.*?)```", (DOCS / name).read_text("utf-8"), re.DOTALL))
    await eval(compile(code, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    return names


async def test_the_code_on_the_sweeps_page_runs_as_written():
    names = await run_page("sweeps.md", llm=ScriptedLLM(lambda messages: messages[0]["content"]))
    assert names["runs"][["words", "letters"]].values.tolist() == [[4, 20]] * 3 + [[4, 21]] * 3
    assert names["comparison"].first_difference[1].text == "You write warm poems."
    assert names["env"].cost > 0


async def test_the_code_on_the_opentelemetry_page_runs_as_written(monkeypatch):
    exporter = InMemorySpanExporter()
    monkeypatch.setattr("opentelemetry.sdk.trace.export.ConsoleSpanExporter", lambda: exporter)
    await run_page("opentelemetry.md", env=room(agent("alice")))
    assert [span.name for span in exporter.get_finished_spans()] == ["chat scripted", "invoke_agent alice"]


def test_the_tutorials_recording_holds_no_address_key_or_path():
    text = (DOCS.parent / "notebooks" / "recordings" / "shop.jsonl").read_text("utf-8")
    assert "SmolLM2-1.7B" in text
    assert re.findall(r"(?i)/|\\\\|localhost|127\.0|api.key|bearer|hidden", text) == []
