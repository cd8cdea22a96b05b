"""Install what is missing, and run `maa-notebook` on this clone's tutorials, with the given options."""

import signal
import sys
from pathlib import Path

from toolchain import ROOT, project_python, run


def main() -> None:
    options = sys.argv[1:]
    local = ["--extra=local"] if any(option.startswith("--local") for option in options) else []
    python = project_python("--no-default-groups", "--extra=lab", *local)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is JupyterLab's to answer.
    run(python, "-m", "maa_notebook", ROOT / "notebooks", *options, cwd=Path.cwd())


if __name__ == "__main__":
    main()
