"""Write a user's file whole or not at all."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import DefinitionError, UsageError


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise DefinitionError(f"path is a file's name, as a string or a Path, not {type(path).__name__}.")
    return Path(path).expanduser().resolve()


def write_atomically(path: Path, pieces: Iterable[bytes]) -> None:
    """Replace `path` whole or not at all."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        try:
            with draft.open("xb") as file:
                if path.is_file():
                    draft.chmod(path.stat().st_mode)
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. Nothing has changed. Try another path."
        ) from None
