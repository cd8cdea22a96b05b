import asyncio
import dataclasses
import functools
import sys
import threading
from typing import Annotated, Literal

import pydantic
import pytest

from maa_notebook import tool
from tests.support.one_tool import result_of, schema_of
from tests.support.team import Gate, add, agent, batch, calls, logged, room, said, upcoming


@dataclasses.dataclass
class Point:
    x: int


def test_a_schema_comes_from_the_signature_and_the_docstring():
    def search(json: str, mode: Literal["a", "b"] = "a", top: Annotated[int, pydantic.Field(gt=0)] = 3):
        """Search the notes.

        Args:
            json: what to find.
        """

    assert schema_of(search) == {
        "name": "search",
        "description": "Search the notes.",
        "parameters": {
            "type": "object",
            "additionalProperties": False,
            "required": ["json"],
            "properties": {
                "json": {"type": "string", "description": "what to find."},
                "mode": {"type": "string", "enum": ["a", "b"], "default": "a"},
                "top": {"type": "integer", "exclusiveMinimum": 0, "default": 3},
            },
        },
    }


async def test_arguments_become_the_declared_types_and_results_json():
    def move(point: Point, /, by: int = pydantic.Field(2, description="steps")):
        return {"到": Point(point.x + by)}

    assert await result_of(move, calls("move", point={"x": "1"})) == '{"到":{"x":3}}'


async def test_a_default_is_the_functions_own_object():
    seen = []

    def note(text: str, into: list = seen):
        into.append(text)

    assert await result_of(note, calls("note", text="a")) == "The tool returned nothing."
    assert seen == ["a"]


async def test_a_decorated_tool_stays_callable():
    assert await tool(require_confirmation=True)(add)(1, 2) == await tool(add)(1, 2) == 3


async def test_a_partial_hides_what_it_fixed_and_still_needs_confirmation():
    fixed = functools.partial(tool(require_confirmation=True)(add), b=5)
    assert list(schema_of(fixed)["parameters"]["properties"]) == ["a"]
    assert "denied" in await result_of(fixed, calls("add", a=1))
    assert await result_of(functools.partial(add, b=5), calls("add", a=1)) == "6"


async def test_a_new_timeout_keeps_the_need_for_confirmation_and_only_a_plain_no_drops_it():
    guarded = tool(require_confirmation=True)(add)
    assert "denied" in await result_of(tool(timeout=5)(guarded), calls("add", a=1, b=2))
    assert await result_of(tool(require_confirmation=False)(guarded), calls("add", a=1, b=2)) == "3"


async def test_an_async_tool_under_a_plain_decorator_is_awaited():
    @functools.wraps(add)
    def wrapper(**arguments):
        return add(**arguments)

    assert await result_of(wrapper, calls("add", a=1, b=2)) == "3"


def untyped(x): ...
def starred(*words: str): ...
def opaque(lock: threading.Thread): ...
def unresolved(x: "Missing"): ...  # noqa: F821
def send_message(content: str): ...
def generates(x: int):
    yield x


@pytest.mark.parametrize(
    ("tools", "advice"),
    [
        ([untyped], "Add a type annotation, such as `x: str`"),
        ([starred], "Name and type each parameter"),
        ([opaque], "not JSON"),
        ([unresolved], "Missing"),
        ([generates], "generator"),
        ([lambda: 1], "Define it with `def`"),
        ([add, add], "already has a tool called add"),
        ([send_message], "already has a tool called send_message"),
        (["add"], "must be a function"),
        (add, "list of functions"),
    ],
)
def test_a_bad_tool_is_refused_with_its_fix(tools, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        agent("alice", tools=tools)


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (calls("add", a=1), "b: Field required"),
        (calls("add", a=1, b="x"), "b: Input should be a valid integer"),
        (calls("add", a=1, b=2, c=3), "It takes: a, b"),
        (calls("ad", a=1, b=2), "Did you mean 'add'"),
        (calls("send_message", text="x"), "It takes: content, recipient"),
        ({"tool_calls": [{"name": "add", "arguments": '{"a": 1,'}]}, "one JSON object"),
        ({"tool_calls": [{"name": "add", "arguments": "[" * 100_000}]}, "one JSON object"),
        ({"tool_calls": [{"name": "add", "arguments": '{"a":' + "[" * 100_000}]}, "one JSON object"),
    ],
)
async def test_a_bad_call_becomes_a_result_that_the_model_can_act_on(reply, advice):
    assert advice in await result_of(add, reply)


@pytest.mark.parametrize(
    "error", [ValueError, TimeoutError, SystemExit, KeyboardInterrupt, asyncio.CancelledError]
)
async def test_whatever_a_tool_raises_stays_in_its_result(error):
    def plain():
        raise error("no luck")

    async def awaited():
        raise error("no luck")

    for function in (plain, awaited):
        assert f"{error.__name__}: no luck" in await result_of(function, calls(function.__name__))


async def test_a_result_past_the_limit_is_refused():
    def dump():
        return "x" * 1_000_001

    assert "limit is 1,000,000" in await result_of(dump, calls("dump"))


async def test_a_sync_tool_leaves_the_loop_free():
    released = threading.Event()

    def block():
        return released.wait(60)

    env = room(agent("alice", [calls("block"), "done"], tools=[block]), agent("bob", delay=0.001))
    env.on("model_call_finished", lambda event: event.agent == "bob" and released.set())
    env.predict("go")
    await env.settle()
    assert said(env.agents["alice"], "tool") == ["True"]


async def test_an_async_tool_times_out():
    assert "timed out after 0.01 seconds" in await result_of(tool(timeout=0.01)(Gate().wait), calls("wait"))


async def test_a_sync_tool_that_outlives_its_timeout_has_its_real_outcome_recorded():
    released = threading.Event()

    @tool(timeout=0.01)
    def slow():
        released.wait(60)
        print("late words")
        return "finished after all"

    alice = agent("alice", [calls("slow"), "done"], tools=[slow])
    env = room(alice)
    env.predict("go")
    await env.settle()
    assert "still running" in said(alice, "tool")[0]
    outlived = upcoming(env, "tool_outlived")
    released.set()
    assert (await outlived).output == "late words\n"
    assert said(alice, "tool") == ["finished after all"]


async def test_each_card_gets_its_own_prints_and_the_streams_are_put_back():
    streams = sys.stdout, sys.stderr

    def shout(word: str):
        print(word)
        print(word, file=sys.stderr)

    async def whisper(word: str):
        await asyncio.sleep(0)
        print(word * 100_000)

    reply = batch(calls("shout", word="a"), calls("shout", word="b"))
    env = room(
        agent("a", [reply, "."], tools=[shout]),
        agent("b", [calls("whisper", word="zz"), "."], tools=[whisper]),
    )
    env.predict("go")
    await env.settle()
    assert sorted(event.output for event in logged(env, "tool_finished")) == [
        "a\na\n",
        "b\nb\n",
        "z" * 100_000 + "\n[Output past 100,000 characters is left out.]",
    ]
    assert (sys.stdout, sys.stderr) == streams


async def test_waiting_inside_a_tool_raises_instead_of_hanging():
    async def awaits():
        await env.settle()

    def blocks():
        env.step_sync()

    alice = agent("alice", [batch(calls("awaits"), calls("blocks")), "done"], tools=[awaits, blocks])
    env = room(alice)
    env.predict("go")
    await env.settle()
    assert ["would wait for itself" in result for result in said(alice, "tool")] == [True, True]


async def test_an_object_whose_call_needs_confirmation_needs_it():
    class Wipe:
        @tool(require_confirmation=True)
        def __call__(self) -> str:
            return "wiped"

    assert "denied" in await result_of(Wipe(), calls("Wipe"))
