"""The testers' tools. None takes a path, so a model can reach only the module and its tests."""

import os
import subprocess
import sys
import tokenize
from pathlib import Path

from ... import tool
from ...core.errors import StateError, UsageError
from ...core.names import unknown_name
from .runner import functions_of

TEST_SECONDS = 30
_RUNNER = Path(__file__).with_name("runner.py")
# What an interpreter may need in order to start. The tests get no other variable, and so no key.
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


class Workbench:
    def __init__(self, module: str | os.PathLike[str]) -> None:
        self._module = Path(module).expanduser().resolve()
        self._tests = self._module.parent / f"test_{self._module.name}"
        for path in (self._module, self._tests):
            if not path.is_file():
                raise UsageError(
                    f"There is no file {str(path)!r}. Pass a module NAME.py that has test_NAME.py beside it."
                )

    def read_module(self) -> str:
        """Return the source code of the module under test."""
        with tokenize.open(self._module) as file:
            return file.read()

    @tool(require_confirmation=True)
    def run_tests(self, function: str) -> str:
        """Run the unit tests of one function, and those that are named for none. Returns a line for each.

        Args:
            function: the function's name, as in the module. A method is `Class.method`.
        """
        if function not in (functions := functions_of(self.read_module())):
            raise unknown_name("function", function, functions)
        try:
            child = subprocess.run(
                [sys.executable, "-I", "-B", "-X", "utf8", _RUNNER, self._module, self._tests, function],
                cwd=self._module.parent,
                env={name: os.environ[name] for name in _INHERITED if name in os.environ},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TEST_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise StateError(f"The tests did not finish in {TEST_SECONDS} seconds, and were ended.") from None
        if child.returncode or not child.stdout:
            why = child.stderr.strip().rpartition("\n")[2] or f"Their exit status was {child.returncode}."
            raise StateError(f"The tests could not run. {why}")
        return child.stdout.strip()
