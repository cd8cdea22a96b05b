import ast
import inspect
import re
from pathlib import Path

from maa_notebook import ScriptedLLM

PAGE = Path(__file__).parents[2] / "docs" / "teams.md"


def reply(messages):
    return '{"stars": 4}' if "JSON Schema" in str(messages) else f"AGREED: {messages[-1]['content']}"


async def test_the_code_on_the_teams_page_runs_as_written():
    names = {"llm": ScriptedLLM(reply), "__name__": "page"}
    for block in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        running = eval(compile(block, PAGE.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
        if inspect.iscoroutine(running):
            await running
    assert "slogan of 3 words" in names["results"]["critic"].value
    assert [turn.agent for turn in names["turns"]] == ["pro"]
    assert names["judge"].last_output.stars == 4
    assert names["report"].startswith("## Economy")
    assert len(names["desk"].published) == 1
    assert names["env"].agents["lead"].last_text.startswith("**Bug in `median`.**")
