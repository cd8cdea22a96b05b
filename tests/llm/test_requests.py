"""What goes into a chat request, and how it adapts to an endpoint's refusals."""

import asyncio
import itertools
import json
import re

import pytest

from maa_notebook.core.errors import DefinitionError, UsageError
from maa_notebook.core.frozen import freeze
from maa_notebook.core.replies import Reply, ToolCall
from maa_notebook.llm import LLM
from tests.llm.calling import ADD, HELLO, Heard, after, ask, error_of
from tests.support.endpoint import assert_strict, refuse, say, turn

SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
SIGNED_CALL = {"id": "a", "function": {"name": "add", "arguments": "{}"}, "extra_content": SIGNATURE}
THOUGHTFUL = turn([{"reasoning_content": "Add."}, {"tool_calls": [SIGNED_CALL]}])
MAIL = {"role": "user", "content": "[Message from bob] Hi"}
ANOTHER_MODELS_ROUND = after(Reply(calls=(ToolCall("call_of_another_model", "add", "{}"),)))


async def test_the_body_is_exactly_what_is_sent_and_has_no_sampling_parameter(serve):
    endpoint = serve(say("Hi"))
    llm = LLM("m", base_url=endpoint.url)
    await ask(llm, tools=[ADD])
    expected = {"model": "m", "messages": HELLO, "tools": [ADD], "stream": True}
    assert (
        endpoint.bodies
        == [llm.body(HELLO, [ADD])]
        == [expected | {"stream_options": {"include_usage": True}}]
    )


def test_the_body_shares_unchanged_messages(serve):
    history = freeze(ANOTHER_MODELS_ROUND)
    sent = LLM("m", base_url=serve(say("Hi")).url).body(history, [])["messages"]
    assert list(map(id, sent)) == list(map(id, history))


async def test_parameters_headers_and_vendor_fields_pass_through(serve):
    endpoint = serve(say("Hi"))
    extras = {"extra_body": {"top_k": 5}, "extra_headers": {"X-Title": "lab"}, "extra_query": {"v": "2"}}
    await ask(
        LLM("m", base_url=endpoint.url, temperature=0, stream_options=None, tool_choice="auto", **extras)
    )
    (request,) = endpoint.requests
    assert request.body == {"model": "m", "messages": HELLO, "stream": True, "temperature": 0, "top_k": 5}
    assert (request.headers["x-title"], request.path) == ("lab", "/v1/chat/completions?v=2")


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"temprature": 0}, DefinitionError, "Did you mean 'temperature'"),
        ({"apikey": "k"}, DefinitionError, "Did you mean 'api_key'"),
        ({"enable_thinking": True}, DefinitionError, "extra_body={'enable_thinking'"),
        ({"seed": 1, "api": "responses"}, DefinitionError, "belongs to api='chat'"),
        ({"tools": []}, DefinitionError, "Agent(tools=...)"),
        ({"stream": False}, DefinitionError, "always stream"),
        ({"response_format": int}, DefinitionError, "JSON values"),
        ({"extra_body": "top_k=5"}, DefinitionError, "extra_body is a dict"),
        ({"extra_headers": {"X": "a\nb"}}, UsageError, "one line"),
        ({"n": 2}, UsageError, "n must be 1"),
        ({"api": "response"}, UsageError, "Did you mean 'responses'"),
        ({"timeout": 0}, UsageError, "seconds above 0"),
        ({"max_retries": -1}, UsageError, "0 or more"),
    ],
)
def test_a_bad_keyword_is_refused_with_the_fix(serve, keywords, error, message):
    with pytest.raises(error, match=re.escape(message)):
        LLM("m", base_url=serve(say("Hi")).url, **keywords)


def test_a_misspelt_attribute_suggests_the_right_one(serve):
    with pytest.raises(AttributeError, match="Did you mean 'model'"):
        LLM("m", base_url=serve(say("Hi")).url).modle = "other"


async def test_reasoning_returns_only_to_the_endpoint_and_model_that_wrote_it(serve):
    home, elsewhere = serve(THOUGHTFUL), serve(say("Hi"))
    history = [*after(await ask(LLM("m", base_url=home.url))), MAIL]

    replayed = LLM("m", base_url=f"{home.url}/", temperature=1).body(history, [])
    assert replayed["messages"][1]["reasoning_content"] == "Add."
    assert replayed["messages"][1]["tool_calls"][0]["extra_content"] == SIGNATURE
    assert_strict(replayed)
    for other in LLM("other", base_url=home.url), LLM("m", base_url=elsewhere.url):
        assert not re.search("reasoning|extra_content", json.dumps(other.body(history, [])))


async def test_reasoning_in_think_tags_is_replayed_in_them(serve):
    llm = LLM("m", base_url=serve(say("<think>Hm.</think> Yes.")).url)
    history = after(await ask(llm))
    assert history[1]["content"] == "Yes."
    assert llm.body(history, [])["messages"][1]["content"] == "<think>Hm.</think>\n\nYes."


def roles(messages):
    return [message["role"] for message in messages]


def no_user_after_tool(messages):
    return ("tool", "user") not in itertools.pairwise(roles(messages))


def alternates(messages):
    spoken = roles(m for m in messages if m["role"] in ("user", "assistant") and "tool_calls" not in m)
    return all(role == ("user", "assistant")[turn % 2] for turn, role in enumerate(spoken))


def calls_in(messages):
    return [made for message in messages for made in message.get("tool_calls", ())]


@pytest.mark.parametrize(
    ("accepts", "refusal"),
    [
        (no_user_after_tool, refuse(400, "Unexpected role 'user' after role 'tool'")),
        (alternates, refuse(500, "Conversation roles must alternate user/assistant/user/assistant/...")),
        (lambda messages: "system" not in roles(messages), refuse(400, "System role not supported")),
        (
            lambda messages: all(re.fullmatch("[a-zA-Z0-9]{9}", made["id"]) for made in calls_in(messages)),
            refuse(400, "Tool call IDs should be alphanumeric strings with length 9!"),
        ),
        (
            lambda messages: all(m.get("reasoning_content") for m in messages if "tool_calls" in m),
            refuse(
                400, "thinking is enabled but reasoning_content is missing in assistant tool call message"
            ),
        ),
        (
            lambda messages: all("reasoning_content" in m for m in messages if "tool_calls" in m),
            refuse(400, "The `reasoning_content` in the thinking mode must be passed back to the API."),
        ),
        (
            lambda messages: all("extra_content" in made for made in calls_in(messages)),
            refuse(400, "Function call is missing a thought_signature in functionCall parts."),
        ),
    ],
    ids=["user after tool", "alternation", "system role", "ids", "kimi", "deepseek", "gemini"],
)
async def test_one_refusal_teaches_the_form_that_an_endpoint_demands(serve, accepts, refusal):
    endpoint = serve(lambda body: say("Hi") if accepts(body["messages"]) else refusal)
    llm = LLM("m", base_url=endpoint.url, max_retries=0)
    picture = {"role": "user", "content": [{"type": "text", "text": "Look"}]}
    history = [{"role": "system", "content": "Be brief"}, *ANOTHER_MODELS_ROUND, MAIL, MAIL, picture]

    assert [(await ask(llm, history)).text for _ in range(2)] == ["Hi", "Hi"]

    assert len(endpoint.requests) == 3
    assert endpoint.bodies[-1] == llm.body(history, [])
    assert_strict(endpoint.bodies[-1])
    sent = json.dumps(endpoint.bodies[-1])
    assert [sent.count(text) for text in ("Be brief", "Hello", "from bob", "Look")] == [1, 1, 2, 1]


@pytest.mark.parametrize("field", ["reasoning_content", "extra_content"])
async def test_a_refused_reasoning_field_is_dropped(serve, field):
    endpoint = serve(
        THOUGHTFUL, refuse(422, f"Extra inputs are not permitted: messages.1.{field}"), say("Hi")
    )
    llm = LLM("m", base_url=endpoint.url)
    await ask(llm, after(await ask(llm)))
    assert [field in json.dumps(body) for body in endpoint.bodies] == [False, True, False]


async def test_a_lesson_that_does_not_help_is_forgotten(serve):
    endpoint = serve(THOUGHTFUL, refuse(400, "Bad image in {'reasoning_content': 'Add.'}"))
    llm = LLM("m", base_url=endpoint.url)
    history = after(await ask(llm))
    assert "Bad image" in await error_of(llm, history)
    assert len(endpoint.requests) == 3
    assert llm.body(history, [])["messages"][1]["reasoning_content"] == "Add."


async def test_agents_refused_at_the_same_time_all_adapt(serve):
    refusal = refuse(400, "Unknown field: stream_options")
    llm = LLM("m", base_url=serve(lambda body: refusal if "stream_options" in body else say("Hi")).url)
    assert [reply.text for reply in await asyncio.gather(*(ask(llm) for _ in range(5)))] == ["Hi"] * 5


async def test_a_retry_reuses_the_body_and_an_error_in_building_it_passes_through(serve):
    llm = LLM("m", base_url=serve(refuse(500, "Oops"), say("Hi")).url)
    bodies = [llm.body(HELLO, [])]
    assert (await llm.complete(bodies.pop, Heard())).text == "Hi"
    with pytest.raises(IndexError):
        await llm.complete(bodies.pop, Heard())


async def test_a_request_that_is_not_json_is_a_model_error(serve):
    llm = LLM("m", base_url=serve(say("Hi")).url)
    assert "before_call" in await error_of(llm, [{"role": "user", "content": object()}])
