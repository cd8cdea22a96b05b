import os
import subprocess
import sys
from pathlib import Path

import pytest
from jupyterlab.labapp import LabApp

from maa_notebook import cli


@pytest.fixture(autouse=True)
def launches(monkeypatch, tmp_path):
    """What JupyterLab would have been started with. `test_lab.py` starts the real one."""
    found = []
    monkeypatch.setattr(LabApp, "launch_instance", found.append)
    monkeypatch.setenv("MAA_TOUR_LOCAL", "")
    monkeypatch.chdir(tmp_path)
    return found


def test_the_tour_opens_from_the_copy_and_other_options_go_to_jupyterlab(launches, tmp_path):
    cli.main(["我的 course", "--no-browser", "--port", "0"])
    [[tour, *options]] = launches
    assert Path(tour) == tmp_path / "我的 course" / cli.TOUR
    assert Path(tour).read_bytes() == (cli.tutorials() / cli.TOUR).read_bytes()
    assert options[-3:] == ["--no-browser", "--port", "0"]


def test_a_second_run_keeps_edits_and_brings_back_only_what_is_missing(capsys):
    cli.main([])
    first, second, *_ = sorted(Path("maa-tutorials").glob("*.ipynb"))
    first.write_text("mine")
    second.unlink()
    cli.main([])
    assert (first.read_text(), second.is_file()) == ("mine", True)
    assert capsys.readouterr().out.endswith("(1 new file).\n")


def test_data_files_are_copied_and_hidden_ones_are_not(monkeypatch, tmp_path):
    for name in ("data/rows.csv", ".env", ".ipynb_checkpoints/old.ipynb"):
        Path("source", name).parent.mkdir(parents=True, exist_ok=True)
        Path("source", name).touch()
    monkeypatch.setattr(cli, "tutorials", lambda: tmp_path / "source")
    cli.main(["copy"])
    assert sorted(Path("copy").rglob("*")) == [Path("copy/data"), Path("copy/data/rows.csv")]


def test_a_file_in_the_folders_place_is_left_alone():
    Path("taken").write_text("mine")
    with pytest.raises(SystemExit, match=r"Cannot copy the tutorials to .*taken.*Name another folder"):
        cli.main(["taken"])
    assert Path("taken").read_text() == "mine"


def test_a_disk_that_fills_up_leaves_no_half_tutorial():
    code = """
import resource
from maa_notebook import cli
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
cli.main(["copy", "--version"])
"""
    failed = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True)
    assert "Cannot copy the tutorials" in failed.stderr
    cli.main(["copy"])
    assert Path("copy", cli.TOUR).read_bytes() == (cli.tutorials() / cli.TOUR).read_bytes()


def test_an_options_value_is_not_taken_for_the_folder(capsys, tmp_path):
    with pytest.raises(SystemExit):
        cli.main(["--port", "0"])
    assert "--port=0" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_the_kernel_is_told_of_a_local_model(tmp_path):
    Path("my.gguf").touch()
    for given, told in [([], "default"), (["a/b/c.gguf"], "a/b/c.gguf"), (["my.gguf"], tmp_path / "my.gguf")]:
        cli.main(["--local", *given])
        assert os.environ["MAA_TOUR_LOCAL"] == str(told)


def test_a_local_model_without_its_extra_is_refused_before_jupyterlab_starts(launches, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(SystemExit, match=r'pip install "\.\[local\]"'):
        cli.main(["--local"])
    assert launches == []
