"""The seam through which a tool with its own JSON schema joins an agent's tools."""

import pytest

from maa_notebook.tools.tool import tool_from_schema
from tests.integrations.helpers import outcomes
from tests.support.endpoint import Endpoint, refuse
from tests.support.team import calls


async def echo(arguments):
    return arguments


async def outcome(properties, arguments, **schema):
    made = tool_from_schema("echo", "Echo.", {"type": "object", "properties": properties, **schema}, echo)
    _, (event,) = await outcomes([made], calls("echo", **arguments))
    return event


async def test_a_parameter_may_have_any_name():
    arguments = {"self": 1, "max-items": 2, "arguments": 3}
    assert (await outcome({}, arguments)).result == '{"self":1,"max-items":2,"arguments":3}'


async def test_nested_and_referenced_parts_are_checked():
    points = {"points": {"type": "array", "items": {"$ref": "#/$defs/point"}}}
    event = await outcome(points, {"points": [1, "x"]}, **{"$defs": {"point": {"type": "number"}}})
    assert "points.1: 'x' is not of type 'number'" in event.result


async def test_a_schema_makes_nothing_download():
    with Endpoint([refuse(404, "no")]) as endpoint:
        event = await outcome({"a": {"$ref": f"{endpoint.url}/schema.json"}}, {"a": 1})
    assert (event.status, endpoint.requests) == ("done", [])


@pytest.mark.parametrize("rule", [{"pattern": r"^\p{L}+$"}, {"type": "text"}, {"$ref": "#/nowhere"}])
async def test_a_rule_that_cannot_be_checked_here_does_not_disable_the_tool(rule):
    assert (await outcome({"a": rule}, {"a": "word"})).status == "done"


async def test_a_huge_wrong_value_gives_a_short_error():
    event = await outcome({"a": {"type": "integer"}}, {"a": "x" * 100_000})
    assert event.status == "failed"
    assert len(event.result) < 500
