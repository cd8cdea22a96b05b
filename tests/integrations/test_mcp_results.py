"""An MCP result's structured content reaches the model, once."""

import pytest
from mcp import Client, types
from mcp.server import MCPServer

from maa_notebook import MaaError
from maa_notebook.integrations.mcp.results import value_of


def result(text, structured, **more):
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=structured, **more)


def test_structured_content_follows_a_text_that_only_sums_it_up():
    assert value_of(result("2 items", {"items": [1, 2]})) == '2 items\n{"items": [1, 2]}'


def test_an_error_keeps_its_structured_content():
    with pytest.raises(MaaError, match=r'Busy\n\{"retry_after": 3\}'):
        value_of(result("Busy", {"retry_after": 3}, is_error=True))


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        (str, "hello", "hello"),
        (int, 3, "3"),
        (list[str], ["a", "1"], "a\n1"),
        (list[dict[str, int]], [{"a": 1}], '{"a":1}'),
        (dict[str, int], {"a": 1}, '{"a":1}'),
        (list[list[int]], [[1], [2]], '1\n2\n{"result":[[1],[2]]}'),
    ],
)
async def test_what_the_sdks_server_says_twice_is_read_once(kind, value, text):
    server = MCPServer("test")

    @server.tool()
    def give() -> kind:
        return value

    async with Client(server) as client:
        answer = await client.call_tool("give", {})
    assert answer.structured_content is not None
    assert "".join(value_of(answer).split()) == "".join(text.split())
