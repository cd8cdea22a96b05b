import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

import maa_notebook

PACKAGE = Path(maa_notebook.__file__).parent


def test_public_names():
    names = """
        LLM ScriptedLLM tool Agent BaseAgent Message MessageBus Limits MultiAgentEnvironment AgentOrchestrator
        MultiAgentWeb sweep sweep_sync last_sweep compare star ring pipeline Result Step
        MaaError ReplayMismatch
    """
    assert maa_notebook.__all__ == sorted(names.split())
    source = (PACKAGE / "__init__.py").read_text("utf-8")
    for name in maa_notebook.__all__:
        assert getattr(maa_notebook, name).__name__ == name
        assert f"import {name} as {name}\n" in source, "type checkers do not see it"
    with pytest.raises(AttributeError, match="Did you mean 'Agent'"):
        _ = maa_notebook.Agents


def test_import_writes_nothing_patches_nothing_and_loads_nothing_heavy(tmp_path):
    code = """
import asyncio, signal, sys
def patchable():
    return asyncio.run, asyncio.Task, sys.stdout, sys.stderr, signal.getsignal(signal.SIGINT)
before = patchable()
from maa_notebook import *
assert patchable() == before
heavy = {"openai", "aiohttp", "pydantic", "ipywidgets", "anywidget", "IPython", "nest_asyncio2", "numpy"}
heavy |= {"fastapi", "starlette", "uvicorn", "websockets", "pandas", "cloudpickle", "opentelemetry"}
assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []


def imports_of(path):
    """Yield each package or folder that a module imports at run time, at its top or inside a function."""
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    nodes = list(ast.parse(path.read_text("utf-8")).body)
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            name = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield name.removeprefix("maa_notebook.").split(".")[0]
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            nodes.extend(ast.iter_child_nodes(node))


FOLDERS = ["core", "llm", "tools", "runtime", "runs", "ui", "web", "integrations", "examples"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_point_toward_the_core(folder):
    forbidden = {
        *FOLDERS[FOLDERS.index(folder) + 1 :],
        *(["asyncio", "threading"] if folder == "core" else []),
    }
    offenders = {path.name for path in (PACKAGE / folder).rglob("*.py") if forbidden & set(imports_of(path))}
    # The environment's methods load the widget and the code for runs on first use.
    assert offenders == ({"environment.py"} if folder == "runtime" else set())


def test_only_the_widget_module_imports_the_widget_libraries():
    users = [
        path.name for path in PACKAGE.rglob("*.py") if {"anywidget", "ipywidgets"} & set(imports_of(path))
    ]
    assert users == ["widget.py"]
