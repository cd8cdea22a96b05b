"""The server that the page on MCP imagines."""

from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("files")


@server.tool()
def read(path: str) -> str:
    return Path(path).read_text("utf-8")


@server.tool()
def index() -> str:
    return "indexed"


@server.tool()
def search(folder: str, word: str) -> str:
    return f"{word} is in {folder}"


server.run()
