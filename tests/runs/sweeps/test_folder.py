import math
import subprocess
import sys

import pytest
from pandas.testing import assert_frame_equal

from maa_notebook import MaaError, last_sweep, sweep
from tests.runs.sweeps.teams import adders, instructed, timings_aside
from tests.support.kernel import ROOT
from tests.support.team import agent

# Most tests count the runs that are made with a second `build`.
pytestmark = pytest.mark.filterwarnings("ignore:build or score")

GRID = {"a": [1, 2, 3]}


class Counted:
    def __init__(self):
        self.built = []

    def __call__(self, a, repeat):
        self.built.append((a, repeat))
        return adders(a)


async def test_the_same_call_again_gives_the_same_rows_and_makes_no_run(tmp_path):
    def score(_env):
        return {"ratio": math.inf, "word": "雨", "pair": (1, 2)}

    first, build = await sweep(adders, GRID, folder=tmp_path / "new", score=score), Counted()
    again = await sweep(build, GRID, folder=tmp_path / "new", score=score)
    assert_frame_equal(again, first)
    assert build.built == []
    assert again.run[2].open().history()[-1].content == "It is 5."


@pytest.mark.filterwarnings("error:build or score")
async def test_rows_that_other_code_made_come_with_a_warning(tmp_path):
    await sweep(lambda a: adders(a), GRID, folder=tmp_path, score=lambda env: 1)
    await sweep(lambda a: adders(a), GRID, 2, folder=tmp_path, score=lambda env: 1)
    with pytest.warns(UserWarning, match="has changed since 3 runs") as warned:
        await sweep(lambda a: adders(a + 1), GRID, folder=tmp_path, score=lambda env: 1)
    with pytest.warns(UserWarning, match="has changed since 3 runs"):
        rows = await sweep(lambda a: adders(a), GRID, folder=tmp_path, score=lambda env: 2)
    assert (list(rows.score), warned[0].filename) == ([1, 1, 1], __file__)


async def test_more_repeats_add_only_the_new_runs(tmp_path):
    await sweep(adders, GRID, folder=tmp_path)
    rows = await sweep(build := Counted(), GRID, 2, folder=tmp_path)
    assert (len(rows), build.built) == (6, [(1, 1), (2, 1), (3, 1)])


async def test_a_killed_sweep_goes_on_where_it_stopped(tmp_path):
    code = f"""
import os
from maa_notebook import sweep_sync
from tests.runs.sweeps.teams import adders
sweep_sync(lambda a: os._exit(9) if a == 3 else adders(a), {GRID}, concurrency=1, folder={str(tmp_path)!r})
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 9
    rows = await sweep(build := Counted(), GRID, folder=tmp_path)
    assert build.built == [(3, 0)]
    assert_frame_equal(timings_aside(rows), timings_aside(await sweep(adders, GRID)))


async def test_runs_that_failed_or_met_the_budget_are_made_again(tmp_path):
    def flaky(a):
        return instructed(agent("alice", [OSError("down")])) if a == 1 else adders(a)

    first = await sweep(flaky, GRID, folder=tmp_path, concurrency=1, llm_calls=6)
    assert list(first.reason) == ["error", "idle", "budget"]
    rows = await sweep(build := Counted(), GRID, folder=tmp_path)
    assert (list(rows.reason), build.built) == (["idle"] * 3, [(1, 0), (3, 0)])
    assert "down" in first.run[0].open().agents["alice"].error


@pytest.mark.parametrize("other", [{"a": [1, 2]}, {"a": [3, 2, 1]}, {"b": [1, 2, 3]}, {"a": [True, 2, 3]}])
async def test_another_grid_is_refused(tmp_path, other):
    await sweep(adders, GRID, folder=tmp_path)
    with pytest.raises(MaaError, match="another grid"):
        await sweep(adders, other, folder=tmp_path)
    (tmp_path / "sweep.json").unlink()
    with pytest.raises(MaaError, match="another grid"):
        await sweep(adders, other, folder=tmp_path)


async def test_values_that_a_folder_cannot_tell_apart_are_refused(tmp_path):
    with pytest.raises(MaaError, match="Put names in the grid"):
        await sweep(adders, {"a": [object()]}, folder=tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_files_that_an_editor_saved_again_read_the_same(tmp_path, encoding):
    first = await sweep(adders, GRID, folder=tmp_path)
    for file in tmp_path.iterdir():
        file.write_text(f"\n{file.read_text('utf-8')}\n\n", encoding, newline="\r\n")
    assert_frame_equal(await sweep(adders, GRID, folder=tmp_path), first)


@pytest.mark.parametrize("text", ["{", "[]", "{}", '{"reason": 3}'])
async def test_a_damaged_row_is_named(tmp_path, text):
    await sweep(adders, GRID, folder=tmp_path)
    (tmp_path / "run-1-0.json").write_text(text)
    with pytest.raises(MaaError, match=r"run-1-0\.json cannot be read.*Delete it"):
        await sweep(adders, GRID, folder=tmp_path)


async def test_a_folder_that_cannot_be_written_stops_the_sweep_and_loses_no_row(tmp_path):
    (tmp_path / "run-1-0.jsonl").mkdir()
    (tmp_path / "sweep.json").write_text('{"grid": [{"a": 1}, {"a": 2}, {"a": 3}]}')
    with pytest.raises(MaaError, match="Cannot write"):
        await sweep(adders, GRID, folder=tmp_path, concurrency=1)
    assert [run.open().history()[-1].content for run in last_sweep().run] == ["It is 3.", "It is 4."]
