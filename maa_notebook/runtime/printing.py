"""Send what a tool prints to its card."""

import functools
import sys
import threading
from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any, TextIO

from . import cells
from .run import Draft

LONGEST_OUTPUT = 100_000  # characters, for each call

_capture: ContextVar["Capture | None"] = ContextVar("capture", default=None)
_lock = threading.Lock()
_active = 0


class Capture:
    """Collects the prints of this task or thread alone. The streams are wrapped only while a tool runs."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._room_left, self.open = draft, LONGEST_OUTPUT, True

    def __enter__(self) -> None:
        global _active
        _capture.set(self)
        with _lock:
            _active += 1
            if not isinstance(sys.stdout, _Router):
                sys.stdout = _router(sys.stdout)
            if not isinstance(sys.stderr, _Router):
                sys.stderr = _router(sys.stderr)

    def __exit__(self, *_: object) -> None:
        global _active
        self.open = False
        with _lock:
            _active -= 1
            if not _active and isinstance(sys.stdout, _Router):
                sys.stdout = sys.stdout.wrapped
            if not _active and isinstance(sys.stderr, _Router):
                sys.stderr = sys.stderr.wrapped

    def write(self, text: str) -> None:
        if self._room_left < 0 or not text:
            return
        kept, self._room_left = text[: self._room_left], self._room_left - len(text)
        if self._room_left < 0:
            kept += f"\n[Output past {LONGEST_OUTPUT:,} characters is left out.]"
        self._draft.add("output", kept)


class _Router:
    def __init__(self, wrapped: TextIO) -> None:
        self.wrapped = wrapped

    def write(self, text: str) -> int:
        capture = _capture.get()
        if capture is None or not capture.open or not isinstance(text, str):
            return self.wrapped.write(text)
        # A chunk listener that prints must not hear itself.
        token = _capture.set(None)
        try:
            capture.write(text)
        finally:
            _capture.reset(token)
        # A script has no card to look at, so its terminal gets the text too.
        return len(text) if cells.kernel_shell() else self.wrapped.write(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.wrapped, name)


# print() holds no reference of its own to the stream, so a router must outlive its removal.
@functools.lru_cache(maxsize=8)
def _router(stream: TextIO) -> Any:
    return None if stream is None else _Router(stream)
