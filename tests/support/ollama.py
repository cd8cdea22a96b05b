"""A real Ollama server on a free loopback port, with the tests' smallest model."""

import contextlib
import hashlib
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterator

import httpx2

from tests.support.smollm import gguf_path

# Ollama does not read a GGUF file's own template. This one takes no tools.
TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)


@contextlib.contextmanager
def serving_ollama(program: str, context: int) -> Iterator[dict[str, str]]:
    """Give the keywords for `LLM(**served)`."""
    with tempfile.TemporaryDirectory() as home:
        settings = {"HOME": home, "OLLAMA_HOST": "127.0.0.1:0", "OLLAMA_NO_CLOUD": "1"}
        settings["OLLAMA_CONTEXT_LENGTH"] = str(context)
        with subprocess.Popen(
            [program, "serve"], env=settings, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                announced = (
                    re.search(r"Listening on (127\.0\.0\.1:[1-9]\d*)", line) for line in server.stderr
                )
                address = next(filter(None, announced), None)
                assert address, "Ollama ended without giving its address."
                threading.Thread(target=server.stderr.read, daemon=True).start()
                _create(f"http://{address[1]}", "smol")
                yield {"model": "smol", "base_url": f"http://{address[1]}/v1"}
            finally:
                server.terminate()


def _create(url: str, name: str) -> None:
    weights = gguf_path("135M").read_bytes()
    digest = f"sha256:{hashlib.sha256(weights).hexdigest()}"
    model = {"model": name, "files": {"model.gguf": digest}, "template": TEMPLATE, "stream": False}
    with httpx2.Client(base_url=url, trust_env=False, timeout=300) as client:
        client.post(f"/api/blobs/{digest}", content=weights).raise_for_status()
        client.post("/api/create", json={**model, "parameters": {"num_thread": 1}}).raise_for_status()
