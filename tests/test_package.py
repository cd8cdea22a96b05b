import ast
import subprocess
import sys
from pathlib import Path

import pytest

import maa_notebook

PACKAGE = Path(maa_notebook.__file__).parent


def test_public_names():
    assert set(maa_notebook.__all__) == {
        *("LLM", "ScriptedLLM", "tool", "Agent", "Message", "MessageBus", "Limits"),
        *(
            "MultiAgentEnvironment",
            "MaaError",
            "ReplayMismatch",
            "Result",
            "Step",
            "BaseAgent",
            "AgentOrchestrator",
            "star",
            "ring",
            "pipeline",
        ),
        "MultiAgentWeb",
        *("sweep", "sweep_sync", "last_sweep", "compare"),
    }
    with pytest.raises(AttributeError, match="Did you mean 'Agent'"):
        _ = maa_notebook.Agents


def test_import_writes_nothing_patches_nothing_and_loads_nothing_heavy(tmp_path):
    code = """
import asyncio, signal, sys
def patchable():
    return asyncio.run, asyncio.Task, sys.stdout, sys.stderr, signal.getsignal(signal.SIGINT)
before = patchable()
import maa_notebook
assert patchable() == before
heavy = {"openai", "aiohttp", "pydantic", "ipywidgets", "anywidget", "IPython", "nest_asyncio2", "numpy"}
heavy |= {"fastapi", "starlette", "uvicorn", "websockets", "pandas", "cloudpickle", "opentelemetry"}
assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []


def imports_of(path):
    """Yield the first name of each import at the top of a module."""
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level != 1:
            yield (node.module or "").split(".")[0]


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("core", {"runtime", "llm", "ui", "asyncio", "threading"}),
        ("runtime", {"llm", "ui"}),
        ("llm", {"ui"}),
    ],
)
def test_imports_point_toward_the_core(folder, forbidden):
    assert not forbidden & {name for path in (PACKAGE / folder).glob("*.py") for name in imports_of(path)}


def test_only_the_widget_module_imports_the_widget_libraries():
    users = [
        path.name for path in PACKAGE.rglob("*.py") if {"anywidget", "ipywidgets"} & set(imports_of(path))
    ]
    assert users == ["widget.py"]
