import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.stress.limits import TRIALS


@pytest.mark.timeout(600)
@pytest.mark.parametrize("name", TRIALS)
def test_under_a_cap_on_memory_and_time_a_limit_can_be_reached_and_not_passed(name, tmp_path):
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-m", "tests.stress.limits", name]
    subprocess.run(command, cwd=tmp_path, env=env, stdout=subprocess.DEVNULL, check=True)
