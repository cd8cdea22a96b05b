import asyncio
import sys

from maa_notebook.integrations.mcp import MCPClient

SERVER = """
from mcp.server import MCPServer
server = MCPServer("sums")

@server.tool()
def double(number: int) -> int:
    return 2 * number

server.run()
"""


async def main():
    async with MCPClient([sys.executable, "-c", SERVER]) as client:
        [double] = client.tools
        assert "42" in str(await double(number=21))


asyncio.run(main())
