import subprocess
import sys

import pytest

from maa_notebook.integrations.lark import LarkBridge, LarkClient
from maa_notebook.integrations.mcp import MCPClient
from maa_notebook.integrations.opencode import opencode_tool


def test_importing_an_integration_loads_no_sdk():
    code = """
import sys
from maa_notebook.integrations import lark, mcp, opencode
assert not {"mcp", "lark_oapi", "jsonschema", "aiohttp", "pydantic"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("use", "module", "extra"),
    [
        (lambda: MCPClient(["server"]), "mcp", "mcp"),
        (lambda: opencode_tool("unused"), "aiohttp", "opencode"),
        (LarkClient, "mcp", "lark"),
        (lambda: LarkBridge("unused", allow=[]), "lark_oapi", "lark"),
    ],
)
def test_a_missing_extra_names_its_install_command(use, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(RuntimeError, match=rf'pip install "\.\[{extra}\]"'):
        use()
