"""Runs in a child process: `runner.py MODULE TEST_FILE FUNCTION`.

Prints one line a test, with no time or path in it, so that the same code gives a model the same text. A test
that is named for no function runs with each of them, so every test in the file is in some function's result.
"""

import ast
import functools
import importlib
import inspect
import os
import re
import sys
import threading
import unittest
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

Function = ast.FunctionDef | ast.AsyncFunctionDef
STRAY = "(named for no function)"
_NOT_FOUND = "unittest runs only the methods of a TestCase, and only one of each name"
_parsing = threading.Lock()  # On Python 3.11, ast.parse can raise SystemError if two threads are in it.


def definitions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Yield the functions and methods by their dotted names, also from inside an `if` or a `try`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield prefix + child.name, child
        elif not isinstance(child, ast.expr):
            yield from definitions(
                child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
            )


def functions_of(source: str | bytes) -> dict[str, Function]:
    """Return a module's public functions and methods."""
    with _parsing:
        tree = ast.parse(source)
    return {name: node for name, node in definitions(tree) if "._" not in f".{name}"}


def owner(group: str, test: str, functions: Iterable[str]) -> str | None:
    """Return the function that a test of the class `group` is named for, if it is clear which."""
    subject = re.sub(r"^tests?_|(?<=_)tests?_(case_)?$", "", _words(group))
    name = _words(test.removeprefix("test"))
    fits = defaultdict(list)
    for function in functions:
        its_class, _, its_name = map(_words, function.rpartition("."))
        ways = [  # from the weakest to the strongest
            subject == its_class + its_name,  # TestStackPush.test_twice
            name.startswith(its_name),  # test_push_twice
            name.startswith(its_class + its_name),  # test_stack_push_twice
            bool(its_class) and subject == its_class and name.startswith(its_name),  # TestStack.test_push
        ]
        if ranks := [rank for rank, holds in enumerate(ways) if holds]:
            # The longer name wins, so that test_add_all is add_all's, not add's.
            fits[ranks[-1] > 0, len(its_name), ranks[-1]].append(function)
    best = fits[max(fits)] if fits else []
    return best[0] if len(best) == 1 else None


@functools.cache
def _words(name: str) -> str:
    """Return `stack_push_all_` for `Stack.pushAll`."""
    return re.sub(r"[._]+|(?<=[a-z\d])(?=[A-Z])", "_", f"{name}_").lstrip("_").lower()


def verdict(case: unittest.TestCase) -> tuple[str, str]:
    """Run a test, and return PASS, FAIL or SKIP, and the cause."""
    result = unittest.TestResult()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RuntimeWarning)
        unittest.TestSuite([case]).run(result)
    for _case, traceback in result.errors + result.failures + result.expectedFailures:
        # Frames are indented, and the exception comes after them.
        causes = (line for line in traceback.splitlines() if not line.startswith((" ", "Traceback")))
        return "FAIL", next(causes, "it raised a group of exceptions")
    if not result.wasSuccessful():
        return "FAIL", "it passed, but is marked as an expected failure"
    # unittest passes these, although their code does not run.
    if any("was never awaited" in str(warning.message) for warning in caught):
        return "SKIP", "a coroutine was never awaited. Use unittest.IsolatedAsyncioTestCase and await"
    if inspect.isgeneratorfunction(getattr(case, _name(case), None)):
        return "SKIP", "it is a generator"
    return ("SKIP", " ".join(result.skipped[0][1].split())) if result.skipped else ("PASS", "")


def cases_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from cases_in(test) if isinstance(test, unittest.TestSuite) else [test]


def _name(case: unittest.TestCase) -> str:
    return case.id().rpartition(".")[2]


def overlooked(tests: Path, cases: list[unittest.TestCase]) -> list[str]:
    """Return the tests that unittest has not found, such as pytest's, or the first of two with one name."""
    everything = definitions(ast.parse(tests.read_bytes()))
    written = (name for name, node in everything if re.match(r"test(?![a-z])", node.name))
    found = {f"{cls.__qualname__}.{_name(case)}" for case in cases for cls in type(case).__mro__}
    return list(Counter(written) - Counter(found))


def report(module: Path, tests: Path, function: str) -> list[str]:
    functions = functions_of(module.read_bytes())
    sys.path.insert(0, str(tests.parent))
    suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(tests.stem))
    if module.stem in sys.modules and getattr(sys.modules[module.stem], "__file__", None) != str(module):
        sys.exit(f"They import another module that is called {module.stem}. Rename yours.")
    cases = list(cases_in(suite))
    everything: list[tuple[str, unittest.TestCase | None]] = [
        *((f"{type(case).__qualname__}.{_name(case)}", case) for case in cases),
        *((name, None) for name in overlooked(tests, cases)),
    ]
    own, strays = list[str](), list[str]()
    for dotted, case in everything:
        group, _, name = dotted.rpartition(".")
        if (whose := owner(group, name, functions)) in (function, None):
            word, cause = verdict(case) if case else ("SKIP", _NOT_FOUND)
            line = f"{word} {name}" if whose else f"{word} {name} {STRAY}"
            (own if whose else strays).append(f"{line}: {cause}" if cause else line)
    return (own or [f"There is no test that is named for {function}."]) + strays


def main(module: str, tests: str, function: str) -> None:
    # What the tests and their own child processes print is no result.
    with os.fdopen(os.dup(1), "w", errors="replace") as results:
        os.dup2(2, 1)
        print(*report(Path(module), Path(tests), function), sep="\n", file=results)


if __name__ == "__main__":
    main(*sys.argv[1:])
