"""New virtual environments outside the checkout, on a PATH that has git and no Node."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from scripts.toolchain import ROOT, environ_without_model, python_in, uv


@dataclass(frozen=True)
class Installation:
    home: Path
    env: dict[str, str]

    def program(self, name):
        return shutil.which(name, path=self.env["PATH"])

    def run(self, name, *arguments, cwd=None):
        """Return how a program ended, with all that it printed as `stdout`."""
        return subprocess.run(
            [self.program(name), *arguments],
            cwd=cwd or self.home,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([*uv(), "build", "--quiet", "--out-dir", folder, ROOT], check=True)  # by way of the sdist
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    def install(requirement, with_pip=False):
        home = tmp_path_factory.mktemp("home")
        python = python_in(home / "venv")
        seed = [] if with_pip else ["--without-pip"]
        subprocess.run([sys.executable, "-m", "venv", *seed, home / "venv"], check=True)
        (python.parent / "git").symlink_to(shutil.which("git"))
        env = {
            name: value for name, value in environ_without_model().items() if not name.startswith("PYTHON")
        }
        env |= {"PATH": str(python.parent), "VIRTUAL_ENV": str(home / "venv")}
        installer = (
            [python, "-m", "pip", "install", "--no-compile"] if with_pip else [*uv(), "pip", "install"]
        )
        subprocess.run([*installer, "--quiet", requirement], cwd=home, env=env, check=True)
        return Installation(home, env | {"HOME": str(home)})

    return install
