import contextlib
import os

import pytest

from maa_notebook.llm import backoff
from tests.support.endpoint import Endpoint


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No setting of the developer's reaches a test, and retries do not keep it waiting."""
    monkeypatch.setenv(
        "no_proxy", f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}"
    )
    (tmp_path / ".env").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(backoff, "FIRST_DELAY", 0.002)


@pytest.fixture
def serve():
    """Start an endpoint from replies, or from one function of the request's body."""
    with contextlib.ExitStack() as stack:
        yield lambda *replies, **options: stack.enter_context(
            Endpoint(replies[0] if callable(replies[0]) else replies, **options)
        )
