"""What an endpoint's refusals mean, and how an agent goes on after one. Their words are model-written."""

import asyncio
import json

import pytest

from maa_notebook import LLM, Agent, AgentOrchestrator, MultiAgentEnvironment
from maa_notebook.core.errors import ContextOverflow
from maa_notebook.core.requests import rebuild
from maa_notebook.llm.failures import reported
from tests.llm.calling import ADD, HELLO, PIXEL, Heard, ask, error_of, picture
from tests.support.endpoint import STALL, chunk, refuse, say, stream
from tests.support.team import add, logged, room

GIF = b"GIF89a" + bytes(20)


def failed(code, message="No."):
    response = {"status": "failed", "error": {"code": code, "message": message}}
    return stream({"type": "response.failed", "response": response})


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "function_call_filter: MALFORMED_FUNCTION_CALL"),
        ("Let me look.", "function_call_filter: MALFORMED_FUNCTION_CALL"),
        ("Half", "UNEXPECTED_TOOL_CALL"),
        ("Half", "OTHER"),
        ("Half", "cancelled"),
        ("Half", "null"),
        ("", "tool_calls"),
        ("", "something_new"),
    ],
)
async def test_a_reason_that_is_no_finish_is_retried(serve, text, reason):
    endpoint = serve(stream(chunk({"content": text}, reason)), say("Whole"))
    assert (await ask(LLM("m", base_url=endpoint.url))).text == "Whole"


@pytest.mark.parametrize(
    ("reason", "finish"),
    [
        ("eos", "stop"),
        ("something_new", "stop"),
        ("MAX_TOKENS", "length"),
        ("max_output_tokens", "length"),
        ("content_filter: OTHER", "content_filter"),
        ("IMAGE_SAFETY", "content_filter"),
        ("guardrail_intervened", "content_filter"),
    ],
)
async def test_a_vendors_finish_reason_is_understood(serve, reason, finish):
    assert (await ask(LLM("m", base_url=serve(say("Hi", reason)).url))).finish == finish


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("Please try again in 11.054s.", 11.054),
        ("Please try again in 250ms.", 0.25),
        ("Try again in 7m12.5s. Need more tokens?", 432.5),
        ("Please retry after 20 seconds.", 20),
        ("Please retry in 1 hour and 2 minutes", 3720),
        ("Wait 3 secs", 3),
        ("请在 5 秒后重试", 5),
        ("Limit: 3 in 60s. Try again in a while, or wait 2 months.", 0),
    ],
)
def test_a_delay_in_words_is_read(words, seconds):
    assert reported({"code": "rate_limit_exceeded", "message": words}).asked_delay == pytest.approx(seconds)


async def test_a_delay_inside_a_responses_stream_is_waited_out(serve):
    fine = stream({"type": "response.output_text.delta", "delta": "Hi"}, {"type": "response.completed"})
    endpoint = serve(failed("rate_limit_exceeded", "Please try again in 0.3s."), fine)
    assert (await ask(LLM("m", base_url=endpoint.url, api="responses"))).text == "Hi"
    assert endpoint.requests[1].at - endpoint.requests[0].at >= 0.29


@pytest.mark.parametrize("status", [429, 400])
async def test_qwens_throttle_is_no_billing_failure(serve, status):
    words = "You exceeded your current quota. See https://help.invalid/error-code#token-limit"
    endpoint = serve(refuse(status, words, "insufficient_quota"), say("Hi"))
    assert (await ask(LLM("m", base_url=endpoint.url))).text == "Hi"


@pytest.mark.parametrize(
    ("api", "refusal", "advice"),
    [
        ("responses", failed("bio_policy"), "blocks this content"),
        ("responses", failed("misalignment_policy_violation"), "blocks this content"),
        ("responses", failed("image_content_policy_violation"), "blocks this content"),
        ("responses", failed("data_residency_mismatch"), "agent.preview()"),
        ("responses", failed("image_too_large"), "agent.preview()"),
        ("responses", failed("rate_limit_exceeded", "Request too large on tokens per min"), "cannot help"),
        ("chat", stream({"error": {"code": "data_inspection_failed"}}), "blocks this content"),
        ("chat", refuse(403, "This model requires moderation, and your input was flagged"), "blocks this"),
        ("chat", refuse(429, "Request too large for m: Limit 30000, Requested 41000."), "cannot help"),
        ("chat", refuse(404, "There is no model minimax/minimax-m9"), "ends in /v1"),
        ("chat", refuse(429, "Free allocated quota exceeded.", "insufficient_quota"), "billing"),
    ],
)
async def test_what_would_be_refused_again_is_sent_once(serve, api, refusal, advice):
    endpoint = serve(refusal)
    assert advice in await error_of(LLM("m", base_url=endpoint.url, api=api))
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("history", [HELLO, HELLO * 2])
@pytest.mark.parametrize("takes_system", [True, False])
async def test_the_system_role_goes_only_if_alternating_roles_are_not_enough(serve, takes_system, history):
    def answer(body):
        roles = [message["role"] for message in body["messages"]]
        is_fine = roles == ["user"] or (takes_system and roles == ["system", "user"])
        return say("Hi") if is_fine else refuse(500, "Conversation roles must alternate user/assistant/...")

    endpoint = serve(answer)
    await ask(LLM("m", base_url=endpoint.url, max_retries=0), [{"role": "system", "content": "Be"}, *history])
    first = endpoint.bodies[-1]["messages"][0]
    assert (first["role"] == "system", first["content"][:2]) == (takes_system, "Be")


NO_TOOLS = [
    refuse(400, "registry.ollama.ai/library/smol:latest does not support tools"),
    refuse(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
    refuse(404, "No endpoints found that support tool use."),
    refuse(400, "`tool calling` is not supported with this model"),
    refuse(400, "Function calling is not enabled for models/gemma"),
    refuse(400, "Unsupported parameter: 'tools' is not supported with this model."),
    refuse(500, "tools param requires --jinja flag"),
]


@pytest.mark.parametrize("refusal", NO_TOOLS)
async def test_a_debate_goes_on_without_send_message_and_says_so(serve, refusal):
    endpoint = serve(lambda body: refusal if "tools" in body else say("Tea."))
    llm = LLM("m", base_url=endpoint.url, tool_choice="auto")
    env = room(Agent(llm, "a"), Agent(llm, "b", before_call=lambda body: body))
    env.predict("Tea?")
    assert (await env.settle()).reason == "idle"
    turns = await AgentOrchestrator(env).run_rounds("Tea?", rounds=1)
    assert [turn.status for turn in turns] == ["ok", "ok"]
    assert {(notice.kind, *notice.agents) for notice in env.notices} == {
        ("tools_left_out", name) for name in "ab"
    }
    assert env.agents["a"].preview().keys() == endpoint.bodies[-1].keys() - {"tools", "tool_choice"}


@pytest.mark.parametrize("refusal", NO_TOOLS)
async def test_an_agent_never_goes_on_without_its_own_tools(serve, refusal):
    endpoint = serve(refusal)
    env = room(agent := Agent(LLM("m", base_url=endpoint.url), "a", tools=[add]))
    env.predict("go")
    await env.settle()
    assert "can call tools" in agent.error
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    "words",
    [
        "This model does not support tool_choice",
        "Parallel tool calls are not supported",
        "Unknown parameter: 'tools[0].strict'",
        "This model does not support tools with response_format",
        "Invalid 'tools[0].name'",
    ],
)
async def test_another_complaint_about_tools_does_not_take_them_away(serve, words):
    endpoint = serve(refuse(400, words))
    await error_of(LLM("m", base_url=endpoint.url), tools=[{**ADD, "function": {"name": "send_message"}}])
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(400, "messages[1]: unknown variant `image_url`, expected `text`"),
        refuse(400, "Invalid content type. image_url is only supported by certain models."),
        refuse(404, "No endpoints found that support image input"),
        refuse(400, "m is not a multimodal model"),
        refuse(400, "messages[0].content must be a string"),
        refuse(400, "Model does not support images. Please use a model that does."),
        refuse(500, "image input is not supported - hint: you may need to provide the mmproj"),
    ],
)
async def test_an_agent_on_a_text_only_model_goes_on_and_the_log_says_what_was_sent(serve, refusal, tmp_path):
    def text_only(body):
        return say("Fine.") if all(isinstance(m["content"], str) for m in body["messages"]) else refusal

    endpoint = serve(text_only)
    env = room(agent := Agent(LLM("m", base_url=endpoint.url), "a"))
    for image in GIF, GIF + b"2":
        env.predict("Look", attachments=[image])
        assert (await env.settle()).reason == "idle"
    assert len(endpoint.requests) == 3
    assert "An image is left out" in endpoint.bodies[-1]["messages"][-1]["content"]
    assert "image_url" in json.dumps(list(agent.messages))
    assert rebuild(logged(env, "request_sent")) == endpoint.bodies[-1]
    env.save(tmp_path / "run.jsonl")
    [notice] = MultiAgentEnvironment.load(tmp_path / "run.jsonl").notices
    assert (notice.kind, len(notice.evidence)) == ("images_left_out", 2)


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize(
    "words", ["You uploaded an unsupported image.", "This image format is not supported"]
)
async def test_one_bad_image_does_not_cost_the_others(serve, api, words):
    bad = "data:image/png;base64,AAAA"
    fine = say("Hi") if api == "chat" else stream({"type": "response.completed"})
    endpoint = serve(lambda body: refuse(400, words) if bad in json.dumps(body) else fine)
    llm = LLM("m", base_url=endpoint.url, api=api)
    assert (await ask(llm, [picture("Good"), picture("Bad", bad)])).left_out == ("images",)
    assert PIXEL in json.dumps(endpoint.bodies[-1])
    assert (await ask(llm, [picture("Good")])).left_out == ()


async def test_a_request_that_others_crowded_out_is_sent_again_alone_and_only_once(serve):
    full = {"error": {"code": 500, "message": "Context size has been exceeded."}}
    endpoint = serve(stream(STALL, *say("Hi")["events"]), stream(full), stream(full), say("Later"))
    llm, heard = LLM("m", base_url=endpoint.url), Heard()
    first = asyncio.create_task(ask(llm))
    await endpoint.received(1)
    crowded = asyncio.create_task(ask(llm, heard=heard))
    await heard.waiting.wait()
    later = asyncio.create_task(ask(llm))
    endpoint.release()
    with pytest.raises(ContextOverflow):
        await crowded
    assert [(await task).text for task in (first, later)] == ["Hi", "Later"]
