"""`log=path`: append each event to a file as it happens."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..core import events as ev
from ..core.errors import UsageError
from ..runtime.log import Log
from . import logfile


class Fingerprint(NamedTuple):
    path: Path
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> "Fingerprint | None":
        with suppress(OSError):
            status = path.stat()
            return cls(path, status.st_size, status.st_mtime_ns)
        return None


class Recorder:
    """Writes before any step goes on, so a killed process loses nothing finished. A failed write pauses."""

    def __init__(self, log: Log, path: Path, own_file: Fingerprint | None) -> None:
        """`own_file` is the file that this run came from, which it may carry on."""
        self.path, self._log = path, log
        self._encoder, self._unwritten = logfile.Encoder(), b""
        if own_file is None or own_file != Fingerprint.of(path):
            _claim(path)
        logfile.save(path, log.events, self._encoder)
        self._size = path.stat().st_size
        self.stop = log.listen(ev.Event, self._write)

    @property
    def up_to_date(self) -> bool:
        return not self._unwritten

    def _write(self, _event: ev.Event) -> None:
        self._unwritten += b"".join(self._encoder.lines(self._log.events[self._encoder.count :]))
        if not self._unwritten:
            return
        try:
            with self.path.open("r+b", buffering=0) as file:
                if file.seek(0, os.SEEK_END) != self._size:
                    raise OSError(0, "something else has changed the file")
                while self._unwritten:
                    written = file.write(self._unwritten)
                    self._size, self._unwritten = self._size + written, self._unwritten[written:]
        except OSError as error:
            pause = self._log.state.pause
            if pause is None or pause.reason != "log":
                self._log.append(ev.Paused("log", f"{self.path.name}: {error.strerror}"))


def _claim(path: Path) -> None:
    try:
        with path.open("xb") as file:
            file.write(logfile.HEADER)
    except FileExistsError:
        raise UsageError(
            f"{path} exists, and a log never overwrites a file. Pick another name or, to carry that run on, "
            "use MultiAgentEnvironment.load(path, llm, tools, log=path)."
        ) from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Try another path.") from None
