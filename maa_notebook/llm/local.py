"""A model on this computer, served by llama.cpp in a child process, so that a crash spares the kernel."""

import asyncio
import contextlib
import importlib.util
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import weakref
from pathlib import Path
from typing import IO, Any

from ..core.errors import DefinitionError, ModelError, StateError, UsageError
from ..core.frozen import Json
from ..core.replies import Progress, Reply
from .failures import Cause, Failure
from .local_files import find_gguf
from .model import KEYWORDS, LLM
from .parameters import check_names
from .settings import resolve

SLOTS = 4  # agents that stream at once; the others queue


class LocalServer:
    """Starts the child and waits until the model is loaded. The child ends with this object."""

    def __init__(self, path: Path, context: int, threads: int | None) -> None:
        self.model = path.stem
        self.api_key = secrets.token_urlsafe(24)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (closed by `_stop`)
        self.process = subprocess.Popen(
            # -P keeps this folder's modules from shadowing the standard library's.
            [sys.executable, "-P", Path(__file__).with_name("local_server.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            # Interrupting a cell signals the kernel's whole process group.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.stop = weakref.finalize(self, _stop, self.process, self._log)
        settings = {"path": str(path), "name": self.model, "api_key": self.api_key}
        try:
            self.base_url = self._load({**settings, "context": context, "slots": SLOTS, "threads": threads})
        except BaseException:
            self.stop()
            raise

    def _load(self, settings: Json) -> str:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(settings).encode() + b"\n")
        address = self.process.stdout.readline().decode().strip()
        if not address.startswith("http://127.0.0.1:"):
            raise ModelError(
                f"llama.cpp could not load {settings['path']} ({self.ending(wait=5) or 'no address'}). "
                "Check that the file is whole, or try a smaller model or LLM.local(context=...)."
            )
        return f"{address}/v1"

    def ending(self, wait: float = 0) -> str | None:
        """Say how the process ended, or return None if it still runs after `wait` seconds."""
        try:
            code = self.process.wait(wait)
        except subprocess.TimeoutExpired:
            return None
        self._log.seek(0)
        last_words = " ".join(self._log.read().decode(errors="replace").split())[-500:]
        return f"exit code {code}: {last_words}" if last_words else f"exit code {code}"


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    with process, log:
        process.kill()


class LocalLLM(LLM):
    """What `LLM.local()` returns."""

    _use_proxy = False

    def __init__(
        self, model: str | os.PathLike[str] | None, context: int, threads: int | None, params: dict[str, Any]
    ) -> None:
        _check(context, threads, params)
        self._server_arguments = find_gguf(model), context, threads
        self._server = server = LocalServer(*self._server_arguments)
        self._crash_reported = False
        self._restarting = threading.Lock()
        super().__init__(server.model, base_url=server.base_url, api_key=server.api_key, **params)
        # The port changes with each start, and the model stays the same.
        self._author = f"{self.model} on this computer{self._dialect.path}"

    def __repr__(self) -> str:
        return f"LLM.local({self.model!r})"

    async def _attempt(self, body: Json, progress: Progress) -> Reply:
        if self._crash_reported:
            await asyncio.to_thread(self._restart)
        server = self._server
        if not (ending := server.ending()):
            try:
                return await super()._attempt(body, progress)
            except Failure as failure:
                # The connection breaks a moment before the process is seen to end.
                broken = failure.cause in (Cause.PASSING, Cause.UNREACHABLE)
                if not (broken and (ending := await asyncio.to_thread(server.ending, 0.5))):
                    raise
        self._crash_reported = server is self._server
        raise ModelError(f"The local model's process ended ({ending}). Retry starts it again.")

    def _restart(self) -> None:
        with self._restarting:
            if self._crash_reported:
                self._server = server = LocalServer(*self._server_arguments)
                self._settings = resolve(server.model, server.base_url, server.api_key)
                vars(self).pop("_transport", None)
                self._crash_reported = False


def _check(context: int, threads: int | None, params: Json) -> None:
    """Find mistakes before a long download does."""
    for name, value in (("context", context), ("threads", 1 if threads is None else threads)):
        if not (isinstance(value, int) and value > 0):
            raise UsageError(f"{name} is a whole number above 0; got {value!r}.")
    if taken := params.keys() & {"base_url", "api_key", "client"}:
        raise DefinitionError(f"LLM.local() runs its own server, so it takes no {min(taken)}. Use LLM(...).")
    check_names([name for name in params if name not in KEYWORDS], [*KEYWORDS, "context", "threads"])
    if not all(map(importlib.util.find_spec, ("xllamacpp", "huggingface_hub"))):
        raise StateError(
            'LLM.local() needs the extra "local". In the project\'s folder, run: pip install ".[local]"'
        )
