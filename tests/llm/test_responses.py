"""The Responses API. The SDK's own types check both the events that are sent here and the requests."""

import json

import pytest
from openai.types.responses import ResponseInputItemParam, ResponseStreamEvent, ToolParam
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from maa_notebook.core.errors import ContextOverflow
from maa_notebook.core.replies import ToolCall, Usage
from maa_notebook.llm import LLM
from tests.llm.calling import ADD, HELLO, Heard, after, ask, error_of
from tests.support.endpoint import refuse, stream

EVENT = TypeAdapter(ResponseStreamEvent)
SUMMARY = [{"type": "summary_text", "text": "A sum."}]
REASONING = {"type": "reasoning", "id": "rs_1", "summary": SUMMARY, "encrypted_content": "c2VhbGVk"}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "add", "arguments": '{"a": 1}'}
MESSAGE = {
    "type": "message",
    "id": "msg_1",
    "phase": "commentary",
    "role": "assistant",
    "status": "completed",
    "content": [{"type": "output_text", "text": "Adding.", "annotations": []}],
}
USAGE = {
    "input_tokens": 10,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 5,
    "output_tokens_details": {"reasoning_tokens": 2},
    "total_tokens": 15,
}


def event(kind, **fields):
    made = {"type": kind if kind == "error" else f"response.{kind}", "sequence_number": 0, **fields}
    EVENT.validate_python(made)
    return made


def item_events(index, item):
    at = {"output_index": index, "item_id": item["id"]}
    match item["type"]:
        case "reasoning":
            kind, text, empty = "reasoning_summary_text", "A sum.", {"summary": [], "encrypted_content": None}
            at["summary_index"] = 0
        case "message":
            kind, text, empty = "output_text", item["content"][0]["text"], {"content": []}
            at |= {"content_index": 0, "logprobs": []}
        case _:
            kind, text, empty = "function_call_arguments", item["arguments"], {"arguments": ""}
    yield event("output_item.added", output_index=index, item=item | empty)
    yield from (event(f"{kind}.delta", delta=half, **at) for half in (text[:3], text[3:]))
    yield event("output_item.done", output_index=index, item=item)


def ending(items, status="completed", **fields):
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "usage": USAGE}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return event(status, response={**response, "output": list(items), "status": status, **fields})


def respond(*items, **end):
    events = (made for index, item in enumerate(items) for made in item_events(index, item))
    return stream(*events, ending(items, **end))


def assert_valid(body):
    assert body.keys() <= ResponseCreateParamsStreaming.__annotations__.keys()
    # Dumping what was validated shows up any key that the types do not have.
    for kind, values in (ResponseInputItemParam, body["input"]), (ToolParam, body.get("tools", [])):
        adapter = TypeAdapter(list[kind])
        assert adapter.dump_python(adapter.validate_python(values), mode="json", warnings=False) == values
    TypeAdapter(ResponseCreateParamsStreaming).validate_python(body)


def responses_llm(endpoint, model="m", **params):
    return LLM(model, base_url=endpoint.url, api="responses", **params)


@pytest.mark.parametrize(
    "answer",
    [
        respond(REASONING, MESSAGE, CALL),
        stream(ending([REASONING, MESSAGE, CALL])),
        {"status": 200, "body": ending([REASONING, MESSAGE, CALL])["response"]},
    ],
    ids=["streamed", "only the last event", "not streamed"],
)
async def test_a_tool_round_keeps_its_reasoning_item_and_stores_nothing(serve, answer):
    endpoint, heard = serve(answer), Heard()
    llm = responses_llm(endpoint)

    reply = await ask(llm, tools=[ADD], heard=heard)
    await ask(llm, after(reply), [ADD])

    assert (reply.reasoning, reply.text, reply.usage) == (
        "A sum.",
        "Adding.",
        Usage(10, 5, reasoning_tokens=2),
    )
    assert reply.calls == (ToolCall("call_1", "add", '{"a": 1}'),)
    assert [heard.text(kind) for kind in ("reasoning", "text", "calling")] == [
        "A sum.",
        "Adding.",
        'add {"a": 1}',
    ]
    request = endpoint.requests[1]
    result = {"type": "function_call_output", "call_id": "call_1", "output": "3"}
    assert request.body["input"] == [*HELLO, REASONING, MESSAGE, CALL, result]
    assert (request.path, request.body["store"]) == ("/v1/responses", False)
    assert request.body["include"] == ["reasoning.encrypted_content"]
    assert_valid(request.body)


async def test_no_other_model_or_api_sees_a_reasoning_item(serve):
    endpoint = serve(respond(REASONING, MESSAGE, CALL))
    history = after(await ask(responses_llm(endpoint)))
    foreign = responses_llm(endpoint, "other").body(history, [])
    assert_valid(foreign)
    assert [item.get("type") for item in foreign["input"]] == [
        None,
        "message",
        "function_call",
        "function_call_output",
    ]
    for body in foreign, LLM("m", base_url=endpoint.url).body(history, []):
        assert not any(text in json.dumps(body) for text in ("rs_1", "fc_1", "c2VhbGVk"))


async def test_reasoning_that_cannot_stand_alone_is_left_out(serve):
    endpoint = serve(respond(REASONING | {"encrypted_content": None}, CALL), respond(REASONING, CALL))
    llm = responses_llm(endpoint)
    stored_nowhere = after(await ask(llm))
    call_edited_away = {**after(await ask(llm))[1], "content": "Never mind.", "tool_calls": []}
    assert "rs_1" not in json.dumps(llm.body([*stored_nowhere, call_edited_away], []))


def test_chat_parameters_and_content_parts_are_translated(serve):
    schema = {"name": "answer", "schema": {"type": "object"}}
    llm = responses_llm(
        serve(respond(MESSAGE)),
        max_tokens=50,
        reasoning_effort="low",
        response_format={"type": "json_schema", "json_schema": schema},
        tool_choice={"type": "function", "function": {"name": "add"}},
    )
    parts = [
        {"type": "text", "text": "Look"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}},
        {"type": "file", "file": {"filename": "a.pdf", "file_data": "AA=="}},
    ]
    body = llm.body([{"role": "system", "content": "Be brief"}, {"role": "user", "content": parts}], [ADD])
    assert_valid(body)
    assert [part["type"] for part in body["input"][1]["content"]] == [
        "input_text",
        "input_image",
        "input_file",
    ]
    assert (body["max_output_tokens"], body["reasoning"]) == (50, {"summary": "auto", "effort": "low"})
    assert body["text"] == {"format": {"type": "json_schema", **schema}}
    assert body["tool_choice"] == {"type": "function", "name": "add"}


@pytest.mark.parametrize(
    ("complaint", "refused"),
    [
        ("Encrypted content is not supported with this model.", '"include"'),
        ("Your organization must be verified to generate reasoning summaries.", '"auto"'),
        ("Unsupported parameter: 'reasoning.summary' is not supported with this model.", '"auto"'),
        ("The encrypted content c2VhbGVk could not be verified.", "rs_1"),
    ],
)
async def test_a_refused_default_is_dropped(serve, complaint, refused):
    endpoint = serve(respond(REASONING, CALL), refuse(400, complaint), respond(MESSAGE))
    llm = responses_llm(endpoint, reasoning_effort="low")
    assert (await ask(llm, after(await ask(llm)))).text == "Adding."
    assert [refused in json.dumps(body) for body in endpoint.bodies[1:]] == [True, False]
    assert endpoint.bodies[-1]["store"] is False


@pytest.mark.parametrize(
    ("reason", "finish", "calls"),
    [("max_output_tokens", "length", 1), ("content_filter", "content_filter", 0)],
)
async def test_an_incomplete_reply_is_marked(serve, reason, finish, calls):
    endpoint = serve(respond(MESSAGE, CALL, status="incomplete", incomplete_details={"reason": reason}))
    reply = await ask(responses_llm(endpoint))
    assert (reply.finish, len(reply.calls)) == (finish, calls)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (stream(*item_events(0, CALL)), "before the reply was complete"),
        (respond(CALL, status="failed", error={"code": "server_error", "message": "It broke"}), "It broke"),
        (stream(*item_events(0, CALL), event("error", message="It broke")), "It broke"),
    ],
)
async def test_a_cut_or_failed_response_is_an_error(serve, answer, message):
    assert message in await error_of(responses_llm(serve(answer)))


async def test_an_overflow_in_the_stream_is_recognised(serve):
    with pytest.raises(ContextOverflow):
        await ask(
            responses_llm(serve(stream(event("error", code="context_length_exceeded", message="Long"))))
        )
