import pytest

from maa_notebook.examples import scripting


@pytest.fixture(autouse=True)
def scripts_at_full_speed(monkeypatch):
    monkeypatch.setattr(scripting, "SECONDS_A_WORD", 0)
