"""Give an opencode project the tool with which it reaches the console."""

import os
from pathlib import Path

from ...core.errors import UsageError
from ...core.spelling import checks_keywords

SOURCE = Path(__file__).with_name("ask_qa.ts")


@checks_keywords
def install_ask_qa(project: str | os.PathLike[str] = ".") -> Path:
    """Copy `ask_qa.ts` into the project's `.opencode/tools/`, and return the copy's path."""
    folder = Path(project).expanduser()
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}. Pass the folder in which opencode runs.")
    copy, text = folder / ".opencode" / "tools" / SOURCE.name, SOURCE.read_text("utf-8")
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text, "utf-8")
    elif copy.read_text("utf-8-sig", errors="replace").split() != text.split():
        raise UsageError(
            f"{copy} exists and differs, so it was left as it is. Delete it to get this version."
        )
    return copy
