import shutil
import subprocess
from pathlib import Path

import pytest

from maa_notebook import MaaError, ScriptedLLM
from maa_notebook.examples import qa_cluster
from tests.examples.health import assert_healthy, routes
from tests.support.team import calls, mails, said

TESTERS = ["tester1", "tester2", "tester3"]
FIX = "return (sorted(values)[len(values) // 2] + sorted(values)[(len(values) - 1) // 2]) / 2"


@pytest.fixture
def module(tmp_path):
    return Path(shutil.copytree(qa_cluster.SAMPLE.parent, tmp_path / "a copy")) / "stats.py"


def replace_in(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


async def report_of(env, allow=True):
    env.on_confirm(lambda _confirmation: allow)
    env.predict(qa_cluster.TASK, main_agent="lead")
    assert (await env.settle()).reason == "idle"
    return env.agents["lead"].last_text


async def result_of(reply, **options):
    """Return what a tester gets back when its model makes a call."""
    env = qa_cluster.build(ScriptedLLM([reply, "done"]), **options)
    env.tool_confirmation = "allow"
    env.predict("go", main_agent="tester1")
    await env.settle()
    return said(env.agents["tester1"], "tool")[0]


async def test_the_lead_reports_the_planted_bug_and_every_tester_answers_only_the_lead():
    env = qa_cluster.build()
    report = await report_of(env)
    assert report.startswith("**Bug in `median`.**\n")
    assert "test_median_of_an_even_count: AssertionError: 3 != 2.5" in report
    assert "sorted(values)[len(values) // 2]" in report
    assert sorted(routes(env)[1:]) == [("lead", t) for t in TESTERS] + [(t, "lead") for t in TESTERS]
    assert_healthy(env)


def test_only_a_team_with_no_model_says_that_it_is_scripted(capsys):
    llm = ScriptedLLM([])
    assert all(agent.llm is llm for agent in qa_cluster.build(llm).agents.values())
    assert capsys.readouterr().out == ""
    qa_cluster.build()
    assert capsys.readouterr().out.count("SCRIPTED") == 1


async def test_the_report_follows_the_code_from_one_run_to_the_next(module):
    env = qa_cluster.build(module=module)
    replace_in(module, "return sorted(values)[len(values) // 2]", FIX)
    assert (await report_of(env)).startswith("**No bug found.**")
    replace_in(module, "max(values) - min(values)", "max(values) / 0")
    report = await report_of(env)
    assert report.startswith("**Bug in `spread`.**\n")
    assert "test_spread_across_zero: ZeroDivisionError" in report
    assert sorted(path.name for path in module.parent.glob("*.py*")) == ["stats.py", "test_stats.py"]


async def test_without_a_yes_no_process_starts_and_the_lead_claims_nothing(monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **_options: started.append(args))
    report = await report_of(qa_cluster.build(), allow=False)
    assert report.startswith("**No result for `mean`.** **No result for `median`.**")
    assert "denied" in report
    assert not started


async def test_more_functions_than_testers_are_each_tested_once(module):
    replace_in(module, "def spread(", "def mean_of(values):\n    return 0\n\n\ndef spread(")
    replace_in(module.with_name("test_stats.py"), "test_mean_of_several", "test_mean_is_right")
    env = qa_cluster.build(module=module)
    report = await report_of(env)
    assert "`mean` passes 1 test." in report
    assert "`mean_of` passes 1 test." in report
    assert "`spread` passes 2 tests." in report
    assert_healthy(env)


@pytest.mark.parametrize(
    ("breakage", "told"),
    [("import no_such_package", "No module named 'no_such_package'"), ("def broken(", "no function to test")],
)
async def test_a_module_that_cannot_load_is_never_reported_as_sound(module, breakage, told):
    replace_in(module, "def mean(", f"{breakage}\ndef mean(")
    report = await report_of(qa_cluster.build(module=module))
    assert told in report
    assert "No bug" not in report


async def test_a_tester_cannot_write_to_another_tester():
    assert "tester1 cannot write to 'tester2'" in await result_of(mails("psst", "tester2"))


async def test_no_argument_of_a_tool_names_a_file():
    assert "Bad arguments for read_module" in await result_of(calls("read_module", path="other.py"))
    assert "The functions are: mean, median, spread." in await result_of(calls("run_tests", function="x.py"))


async def test_the_tests_see_no_key_and_what_they_print_is_no_result(module, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-made-up-key")
    check = 'import os; print("FAIL 噪音"); assert "OPENAI_API_KEY" not in os.environ'
    replace_in(module, "return sum(", f"{check}\n    return sum(")
    result = await result_of(calls("run_tests", function="mean"), module=module)
    assert result == "PASS test_mean_of_one\nPASS test_mean_of_several"


async def test_tests_that_never_end_are_ended(module, monkeypatch):
    monkeypatch.setattr("maa_notebook.examples.qa_cluster.tools.TEST_SECONDS", 0.2)
    replace_in(module, "return sum(", "import threading; threading.Event().wait()\n    return sum(")
    assert "did not finish in 0.2 seconds" in await result_of(
        calls("run_tests", function="mean"), module=module
    )


def test_a_module_without_tests_is_refused(module):
    module.with_name("test_stats.py").unlink()
    with pytest.raises(MaaError, match=r"There is no file .*test_stats\.py"):
        qa_cluster.build(module=module)
