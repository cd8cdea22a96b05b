"""Runs notebooks in a private JupyterLab or Notebook 7, and drives them in Chromium.

    with open_notebook(["env = ...", "env.widget()"]) as notebook:
        notebook.run_all()
        notebook.button("Pause").click()

A suite saves time by sharing one `jupyter()` and one `chromium()` among its calls of `Jupyter.open`.
"""

import json
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import nbformat
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

from scripts.toolchain import environ_without_model, installed_chromium

App = Literal["lab", "notebook"]
Theme = Literal["light", "dark"]

TIMEOUT_SECONDS = 60

SERVER_FLAGS = [
    "--no-browser",
    "--allow-root",
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port=0",
    "--ServerApp.port_retries=0",
    "--LabApp.expose_app_in_browser=True",
    "--JupyterNotebookApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PRIVATE_FOLDERS = [
    "IPYTHONDIR",
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "JUPYTERLAB_SETTINGS_DIR",
    "JUPYTERLAB_WORKSPACES_DIR",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    # The theme follows the browser, so that one server can show both.
    "apputils-extension/themes": {"adaptive-theme": True},
    "extensionmanager-extension/plugin": {"enabled": False},
}
# Outputs stay in the DOM when they scroll out of sight.
NO_WINDOWING = {"notebook-extension/tracker": {"windowingMode": "none"}}

PANEL = "window.jupyterapp?.shell.currentWidget"
KERNEL = f"{PANEL}?.sessionContext?.session?.kernel"


@dataclass(frozen=True)
class FrontEnd:
    """A browser page that shows a room: the console's, or a notebook's."""

    page: Page

    @property
    def widget(self) -> Locator:
        """The first view that has connected to Python."""
        return self.page.locator(".maa-root[data-live]").first

    def pane(self, agent: str) -> Locator:
        return self.widget.get_by_role("region", name=agent, exact=True)

    def button(self, name: str) -> Locator:
        return self.widget.get_by_role("button", name=name, exact=True)

    def instruct(self, text: str, agent: str | None = None) -> None:
        """Send an instruction from the composer, to one agent or to everyone."""
        self.widget.get_by_role("combobox", name="Recipient").select_option(value=agent or "")
        self.widget.get_by_role("textbox", name="Message", exact=True).fill(text)
        self.button("Send").click()


@dataclass(frozen=True)
class Notebook(FrontEnd):
    """A notebook that is open in a browser page."""

    file: Path

    def output(self, cell: int) -> Locator:
        return self.page.locator(".jp-Notebook .jp-Cell").nth(cell).locator(".jp-OutputArea")

    def command(self, name: str) -> None:
        """Start one of Jupyter's commands, without waiting for its end."""
        self.page.evaluate("name => { window.jupyterapp.commands.execute(name); }", name)

    def run_all(self) -> None:
        self.command("notebook:run-all-cells")

    def execute(self, code: str) -> str:
        """Run code in the kernel, after any cells that are queued, and return what it printed."""
        printed, reply = self.page.evaluate(
            f"""async code => {{
                const future = {KERNEL}.requestExecute({{ code, store_history: false }});
                let printed = "";
                future.onIOPub = ({{ content }}) => {{
                    if (content.name === "stdout") printed += content.text;
                }};
                const {{ content }} = await future.done;
                return [printed, content];
            }}""",
            code,
        )
        if reply["status"] != "ok":
            raise RuntimeError("\n".join(reply.get("traceback", ["An earlier cell failed."])))
        return str(printed).strip()

    def restart_kernel(self) -> None:
        self.page.evaluate(f"() => {PANEL}.sessionContext.restartKernel()")

    def save(self) -> None:
        self.page.evaluate(f"() => {PANEL}.context.save()")

    @property
    def saved(self) -> nbformat.NotebookNode:
        """The notebook as its file has it."""
        return nbformat.read(self.file, as_version=4)

    def reload(self, save: bool = True) -> None:
        """Load the page again. The kernel lives on, and may be busy."""
        if save:
            self.save()
        self.page.reload()
        self.page.wait_for_function(f"() => {KERNEL}?.connectionStatus === 'connected'")


@dataclass(frozen=True)
class Jupyter:
    """A running server. `folder` is its root, and the working directory of its kernels."""

    app: App
    url: str
    token: str
    folder: Path

    @contextmanager
    def open(
        self,
        browser: Browser,
        source: Sequence[str] | Path,
        *,
        theme: Theme = "light",
        locale: str = "en-US",
        size: tuple[int, int] = (1280, 1000),
    ) -> Iterator[Notebook]:
        """Open code cells, or a copy of a notebook file, on a new kernel. Nothing has run yet."""
        name = self._write(source)
        with new_page(browser, theme=theme, locale=locale, size=size) as page:
            # A workspace of its own keeps the notebooks of earlier pages from opening too.
            route = f"lab/workspaces/{secrets.token_hex(4)}/tree" if self.app == "lab" else "notebooks"
            page.goto(f"{self.url}/{route}/{name}?token={self.token}")
            page.wait_for_function(
                f"() => {KERNEL}?.connectionStatus === 'connected' && {KERNEL}.status === 'idle'"
            )
            page.locator("#jupyterlab-splash").wait_for(state="detached")
            if self.app == "lab":
                page.evaluate("() => window.jupyterapp.shell.collapseLeft()")
            kernel = page.evaluate(f"() => {KERNEL}.id")
            try:
                yield Notebook(page, self.folder / name)
            finally:
                page.request.delete(f"{self.url}/api/kernels/{kernel}?token={self.token}")

    def _write(self, source: Sequence[str] | Path) -> str:
        if isinstance(source, Path):
            return Path(shutil.copy(source, self.folder)).name
        name = f"{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in source])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, self.folder / name)
        return name


@contextmanager
def chromium() -> Iterator[Browser]:
    """Start the Chromium that $CHROMIUM names, or the one on PATH, or else Playwright's own."""
    expect.set_options(timeout=TIMEOUT_SECONDS * 500)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed_chromium(), args=BROWSER_FLAGS)
        with closing(browser):
            yield browser


@contextmanager
def new_page(
    browser: Browser, *, theme: Theme = "light", locale: str = "en-US", size: tuple[int, int] = (1280, 1000)
) -> Iterator[Page]:
    """Open a blank page that shares nothing with any other."""
    context = browser.new_context(
        color_scheme=theme, locale=locale, viewport={"width": size[0], "height": size[1]}
    )
    with closing(context):
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        yield context.new_page()


@contextmanager
def jupyter(
    app: App = "lab", env: Mapping[str, str] | None = None, windowed: bool = False
) -> Iterator[Jupyter]:
    """Start a server on a free port. Its kernels see `env`, and none of this shell's model settings.

    With `windowed`, it draws only the cells that are in sight, as Jupyter does by default.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        root, token = Path(temporary), secrets.token_hex(24)
        (root / "work").mkdir()
        for plugin, settings in (SETTINGS if windowed else SETTINGS | NO_WINDOWING).items():
            file = root / f"JUPYTERLAB_SETTINGS_DIR/@jupyterlab/{plugin}.jupyterlab-settings"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(settings), encoding="utf-8")
        private = {name: str(root / name) for name in PRIVATE_FOLDERS}
        with (root / "server.log").open("wb") as log:
            server = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab" if app == "lab" else "notebook", *SERVER_FLAGS],
                cwd=root / "work",
                env={**environ_without_model(), **(env or {}), **private, "JUPYTER_TOKEN": token},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        try:
            yield Jupyter(app, f"http://127.0.0.1:{port_of(server, root, token)}", token, root / "work")
        finally:
            stop(server)


@contextmanager
def open_notebook(
    source: Sequence[str] | Path,
    *,
    app: App = "lab",
    env: Mapping[str, str] | None = None,
    windowed: bool = False,
    theme: Theme = "light",
    locale: str = "en-US",
    size: tuple[int, int] = (1280, 1000),
) -> Iterator[Notebook]:
    """Open one notebook in a server and a browser of its own."""
    with (
        jupyter(app, env, windowed) as server,
        chromium() as browser,
        server.open(browser, source, theme=theme, locale=locale, size=size) as notebook,
    ):
        yield notebook


def port_of(server: subprocess.Popen[bytes], root: Path, token: str) -> int:
    """Return the port in the server's own runtime file, once the server listens on it."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        for file in (root / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json"):
            # The server writes this file, not atomically, just before it listens.
            with suppress(json.JSONDecodeError, ConnectionRefusedError):
                info = json.loads(file.read_text(encoding="utf-8"))
                if info["token"] != token or not info["port"]:
                    raise RuntimeError("Jupyter's runtime file has no port, or another server's token.")
                socket.create_connection(("127.0.0.1", info["port"]), timeout=5).close()
                return int(info["port"])
        time.sleep(0.05)
    log = (root / "server.log").read_text(errors="replace").replace(token, "<token>")
    raise RuntimeError(f"Jupyter did not start:\n{log[-3000:]}")


def stop(server: subprocess.Popen[bytes]) -> None:
    server.terminate()  # The server shuts its kernels down first.
    try:
        server.wait(15)
    except subprocess.TimeoutExpired:
        server.kill()  # A kernel exits when its parent has gone.
        server.wait()
