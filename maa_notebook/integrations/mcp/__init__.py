"""Use the tools of an MCP server."""

from .client import MCPClient

__all__ = ["MCPClient"]
