"""The page's files: the widget's own bundle, and the little that makes it a page."""

import functools
from importlib.resources import files

from starlette.responses import Response

_FOLDERS = {
    "index.html": "web",
    "console.js": "web",
    "console.css": "web",
    "icon.svg": "web",
    "widget.js": "ui",
    "widget.css": "ui",
}
# `mimetypes` asks the registry on Windows, where a script is often text/plain.
_MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}

PAGE = "index.html"
OPEN_PATHS = {f"/static/{name}": name for name in _FOLDERS if name != PAGE}


def response(name: str, status: int = 200) -> Response:
    return Response(_read(name), status, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])


@functools.cache
def _read(name: str) -> bytes:
    return (files("maa_notebook") / _FOLDERS[name] / "static" / name).read_bytes()
