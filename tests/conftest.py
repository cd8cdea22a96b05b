import os

import pytest


@pytest.fixture(autouse=True)
def no_configured_endpoint(monkeypatch):
    """No test may reach the endpoint of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
