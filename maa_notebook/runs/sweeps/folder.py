"""The folder that keeps a sweep's runs, so that it can go on where it stopped."""

import hashlib
import json
from dataclasses import asdict, replace
from pathlib import Path
from types import CodeType
from typing import Any

import msgspec

from ...core.errors import UsageError, describe
from ...core.frozen import snapshot
from ...runtime.files import write_atomically
from .grid import Params, Point
from .trial import Outcome, Recipe

MANIFEST = "sweep.json"


class Folder:
    """`sweep.json` holds the grid. Each run has a log, and a row once it is finished for good."""

    def __init__(self, path: Path, found: list[Params], recipe: Recipe) -> None:
        self.path = path
        self.outdated = 0  # of the finished runs that it has returned, those that other code made
        self._code = _fingerprint(recipe.build, recipe.score)
        try:
            grid = snapshot(found, "The grid")
        except UsageError:
            raise UsageError(
                "A folder knows its runs by their parameters, so the grid's values must be JSON, such as "
                "strings and numbers. Put names in the grid, and look the objects up in build."
            ) from None
        manifest = path / MANIFEST
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot make the folder {path}: {error.strerror}. Try another path.") from None
        if manifest.exists():
            # As text, since 1, 1.0 and True are equal in Python.
            same = _text(_read(manifest, "Use another folder.")) == _text({"grid": grid})
        else:
            same = not any(path.glob("run-*.json*"))
            if same:
                _write(manifest, _text({"grid": grid}))
        if not same:
            raise UsageError(
                f"{path} holds the runs of another grid. Use a new folder, or the grid in its {MANIFEST}."
            )

    def log_of(self, point: Point) -> Path:
        return self.path / f"{point.name}.jsonl"

    def finished(self, point: Point) -> Outcome | None:
        row, advice = self._row_of(point), "Delete it, and that run is made again."
        if not (row.exists() and self.log_of(point).exists()):
            return None
        fields = _read(row, advice)
        try:
            outcome = msgspec.convert(fields, Outcome)
        except msgspec.ValidationError as error:
            raise _damaged(row, error, advice) from None
        self.outdated += fields.get("code") != self._code
        return outcome

    def keep(self, point: Point, outcome: Outcome) -> None:
        """The row comes last, so a run that has one is whole."""
        if outcome.log is not None:
            self._row_of(point).unlink(missing_ok=True)
            _write(self.log_of(point), outcome.log)
            if outcome.is_final:
                fields = {**asdict(replace(outcome, log=None)), "code": self._code}
                _write(self._row_of(point), json.dumps(fields))

    def _row_of(self, point: Point) -> Path:
        return self.path / f"{point.name}.json"


def _fingerprint(*functions: object) -> str:
    """It covers their own code, apart from comments and layout, and not the globals that they use."""
    outlines = [_outline(getattr(function, "__code__", None)) for function in functions]
    return hashlib.sha256(repr(outlines).encode()).hexdigest()[:16]


def _outline(value: object) -> object:
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, [_outline(constant) for constant in value.co_consts]
    # A set's order differs from process to process.
    return sorted(map(repr, value)) if isinstance(value, frozenset) else value


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def _write(path: Path, text: str) -> None:
    write_atomically(path, [text.encode()])


def _read(path: Path, advice: str) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise _damaged(path, error, advice) from None


def _damaged(path: Path, error: Exception, advice: str) -> UsageError:
    return UsageError(f"{path} cannot be read ({describe(error)}). {advice}")
