"""Install what is missing, and run every check, or only the named ones."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path

from toolchain import (
    ROOT,
    TOOLS,
    environ_with_ollama,
    environ_without_model,
    get_chromium,
    other_python,
    project_python,
    python_in,
    run,
    uv,
)

# The oldest and the newest that are supported.
PYTHONS = ["3.11", "3.15"]
KERNELS = {"6.30": "ipykernel==6.30.*", "7": "ipykernel>=7,<8"}


def lint(python: Path) -> None:
    run(python, "-m", "ruff", "check")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "mypy")


def js(_python: Path) -> None:
    npm = shutil.which("npm") or sys.exit("The front end's checks need Node.js 20.19 or later. Install it.")
    run(npm, "ci", "--no-audit", "--no-fund", cwd=ROOT / "js")
    for script in ("lint", "typecheck", "test", "check-bundle"):
        run(npm, "run", script, cwd=ROOT / "js")


def tests(python: Path) -> None:
    get_chromium(python)
    run(python, "-m", "pytest", "-q", env=environ_with_ollama())


def notebooks(python: Path) -> None:
    env = environ_without_model()
    # In a copy, out of reach of any .env in the project.
    with tempfile.TemporaryDirectory() as folder:
        for notebook in (ROOT / "notebooks").glob("*.ipynb"):
            shutil.copy(notebook, folder)
        shutil.copytree(ROOT / "notebooks" / "recordings", Path(folder, "recordings"))
        run(python, "-m", "pytest", "-q", "--nbval", "--nbval-current-env", cwd=Path(folder), env=env)


def kernels(_python: Path) -> None:
    TOOLS.mkdir(exist_ok=True)
    for version, kernel in product(PYTHONS, KERNELS):
        venv = TOOLS / f"python-{version}-ipykernel-{kernel}"
        run(*uv(), "venv", "--quiet", "--allow-existing", "--python", other_python(version), venv)
        packages = ["--editable", ".", "--group", "kernel-tests", KERNELS[kernel]]
        run(*uv(), "pip", "install", "--quiet", "--upgrade", "--python", venv, *packages)
        run(python_in(venv), "-m", "pytest", "-q", "tests/kernel")


def install(python: Path) -> None:
    get_chromium(python)
    run(python, "-m", "pytest", "-q", "-m", "install", "tests/install")


def lowest(_python: Path) -> None:
    """Run the tests that need no browser on the declared lower bounds."""
    TOOLS.mkdir(exist_ok=True)
    venv, pins = TOOLS / "lowest", TOOLS / "lowest.txt"
    run(*uv(), "venv", "--quiet", "--clear", "--python", other_python(PYTHONS[0]), venv)
    pins.unlink(missing_ok=True)  # uv would prefer the versions in it.
    # In two steps, so that the test tools, which have no bounds, are not at their oldest too.
    oldest = ["pyproject.toml", "--all-extras", "--resolution=lowest-direct", "--output-file", str(pins)]
    run(*uv(), "pip", "compile", "--quiet", "--python", venv, *oldest)
    run(*uv(), "pip", "install", "--quiet", "--python", venv, "--editable", ".", "--group=dev", "-r", pins)
    run(python_in(venv), "-m", "pytest", "-q", "--ignore=tests/browser", "--ignore=tests/tour")


def big_model(python: Path) -> None:
    get_chromium(python)
    run(python, "-m", "pytest", "-q", "-m", "big_model")


EVERYDAY: dict[str, Callable[[Path], None]] = {
    "lint": lint,
    "js": js,
    "tests": tests,
    "notebooks": notebooks,
    "kernels": kernels,
    "install": install,
    "lowest": lowest,
}
CHECKS = {**EVERYDAY, "big-model": big_model}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", help=f"{', '.join(CHECKS)} (default: all but big-model)")
    names = parser.parse_args().checks or list(EVERYDAY)
    if unknown := [name for name in names if name not in CHECKS]:
        parser.error(f"there is no check {unknown[0]!r}. The checks are: {', '.join(CHECKS)}")
    python = project_python("--all-extras")
    for name in names:
        CHECKS[name](python)
    print("Passed:", ", ".join(names))


if __name__ == "__main__":
    main()
