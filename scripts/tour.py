"""Install what is missing, and open the tour in JupyterLab. Other options go to JupyterLab."""

import argparse
import os
import signal
from pathlib import Path

from toolchain import ROOT, project_python, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--local",
        nargs="?",
        const="default",
        metavar="MODEL",
        help="run a model on this computer: a GGUF path or owner/repository/file.gguf (default: 3 GB Qwen)",
    )
    options, lab_options = parser.parse_known_args()
    python = project_python(
        "--no-default-groups", "--group=tour", *(["--extra=local"] if options.local else [])
    )
    env = dict(os.environ)
    if options.local:
        # The kernel works in another folder.
        path = Path(options.local).expanduser()
        env["MAA_TOUR_LOCAL"] = str(path.resolve()) if path.is_file() else options.local
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        lab_options.append("--allow-root")
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is JupyterLab's to answer.
    run(python, "-m", "jupyterlab", ROOT / "notebooks" / "01_tour.ipynb", *lab_options, env=env)


if __name__ == "__main__":
    main()
