"""Runs in a child process: `runner.py TEST_FILE FUNCTION EVERY_FUNCTION...`.

Prints one line a test, with no time or path in it, so that the same code gives a model the same text.
"""

import contextlib
import importlib
import sys
import unittest
from pathlib import Path


def verdict(test: unittest.TestCase) -> str:
    result, name = unittest.TestResult(), test.id().rpartition(".")[2]
    unittest.TestSuite([test]).run(result)
    for _test, traceback in result.errors + result.failures:
        # Frames are indented, and the exception comes after them.
        cause = next(line for line in traceback.splitlines() if not line.startswith((" ", "Traceback")))
        return f"FAIL {name}: {cause}"
    return f"{'SKIP' if result.skipped else 'PASS' if result.wasSuccessful() else 'FAIL'} {name}"


def owner(test: unittest.TestCase, functions: list[str]) -> str | None:
    """Return the function that a test is named for: `test_add_all_of_none` is `add_all`'s, not `add`'s."""
    name = f"{test.id().rpartition('.')[2]}_"
    return max((f for f in functions if name.startswith(f"test_{f}_")), key=len, default=None)


def main(file: str, function: str, *functions: str) -> None:
    sys.path.insert(0, str(Path(file).parent))
    with contextlib.redirect_stdout(sys.stderr):
        suites = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(Path(file).stem))
        tests = [t for suite in suites if isinstance(suite, unittest.TestSuite) for t in suite]
        cases = [test for test in tests if isinstance(test, unittest.TestCase)]
        lines = [verdict(case) for case in cases if owner(case, list(functions)) == function]
    print("\n".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
