import json
import re

import pytest

from maa_notebook.ui import parts
from tests.support.team import agent, room
from tests.support.view import View


def test_a_view_gets_a_part_by_its_name_and_no_other_file():
    view = View(room(agent("alice")))
    view.send("get_part", name="math")
    assert view.last("part")["script"] == parts.script("math")
    view.send("get_part", name="../widget")
    assert [update["type"] for update in view.updates] == ["part", "refusal"]


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("plain", ["markdown"]),
        ("$x$", ["markdown", "math"]),
        (r"\(x\)", ["markdown", "math"]),
        (r"\[ x \]", ["markdown", "math"]),
        ("```py\nx\n```", ["markdown", "code"]),
    ],
)
async def test_an_export_carries_and_allows_only_the_parts_that_it_needs(tmp_path, text, needed):
    env = room(agent("alice", [text]))
    env.predict("go")
    await env.settle()
    env.export_html(tmp_path / "run.html")
    page = (tmp_path / "run.html").read_text("utf-8")
    assert list(json.loads(re.search(r'id="maa-exported-run">(.*?)</script>', page)[1])["parts"]) == needed
    assert [name for name in parts.NAMES if parts.policy_sources([name]) in page] == needed
