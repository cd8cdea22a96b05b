import asyncio
import email.utils
import random
import socket
import time

import pytest

from maa_notebook.core.errors import ContextOverflow
from maa_notebook.llm import LLM, backoff
from tests.llm.calling import Heard, ask, error_of
from tests.support.endpoint import CUT, STALL, chunk, cut, refuse, say, stall, stream


@pytest.mark.parametrize(
    "failure",
    [
        refuse(408, "Timeout"),
        refuse(429, "Tokens per minute quota exceeded"),
        refuse(500, "Oops"),
        refuse(529, "Overloaded"),
        {"status": 502, "body": "<h1>Bad Gateway</h1>"},
        cut("Half of"),
        stream(),
        stream(chunk({"content": "Half"})),
        stream(chunk({"content": "Half"}), {"error": "The worker went away"}),
        stream(chunk({"content": "Half"}), 'error: {"code": 500, "message": "The slot went away"}'),
    ],
)
async def test_a_passing_failure_is_retried_and_no_text_is_doubled(serve, failure):
    heard = Heard()
    reply = await ask(LLM("m", base_url=serve(failure, say("All of it")).url), heard=heard)
    assert reply.text == heard.text() == "All of it"
    assert len(heard.retries) == 1


@pytest.mark.parametrize(
    ("failure", "next_step"),
    [
        (refuse(401, "No"), "LLM(api_key=...)"),
        (refuse(400, "API key not valid. Please pass a valid API key."), "LLM(api_key=...)"),
        (refuse(402, "No"), "billing"),
        (refuse(429, "No", "insufficient_quota"), "billing"),
        (stream({"error": {"message": "No", "code": 402}}), "billing"),
        (refuse(404, "No such model"), "ends in /v1"),
        (refuse(400, "temperature is too high"), "agent.preview()"),
        (refuse(429, "Daily limit", headers={"retry-after": "7200"}), "7,200 seconds"),
    ],
)
async def test_a_lasting_failure_is_not_retried_and_names_the_next_step(serve, failure, next_step):
    endpoint = serve(failure)
    assert next_step in await error_of(LLM("m", base_url=endpoint.url))
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    "failure",
    [
        refuse(400, "Too long", "context_length_exceeded"),
        refuse(400, "This model's maximum context length is 4096 tokens. However, you requested 5000."),
        refuse(400, "The input (9000 tokens) is longer than the model's context length (8192 tokens)."),
        refuse(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        refuse(400, "The input token count (1200000) exceeds the maximum number of tokens allowed."),
        refuse(400, "Prompt contains 40000 tokens, too large for model with 32768 maximum context length"),
        refuse(413, "Request Entity Too Large"),
        stream({"error": {"code": 500, "message": "Context size has been exceeded."}}),
    ],
)
async def test_an_overflow_names_its_cause_and_is_never_resent(serve, failure):
    endpoint = serve(failure)
    with pytest.raises(ContextOverflow, match="longer than the context"):
        await ask(LLM("m", base_url=endpoint.url))
    assert len(endpoint.requests) == 1


async def test_retries_are_bounded_and_leave_the_global_random_generator_alone(serve):
    endpoint, heard, state = serve(refuse(500, "Oops")), Heard(), random.getstate()
    error = await error_of(LLM("m", base_url=endpoint.url), heard=heard)
    assert error == "The endpoint answered HTTP 500: Oops. Tried 5 times. Retry in a moment."
    assert len(endpoint.requests) == len(heard.retries) + 1 == 5
    assert random.getstate() == state


async def test_no_retry_starts_after_the_window(serve, monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_DELAY", 2.1 * backoff.RETRY_WINDOW)
    endpoint = serve(refuse(500, "Oops"))
    await error_of(LLM("m", base_url=endpoint.url))
    assert len(endpoint.requests) == 1


async def announced_wait(llm):
    heard = Heard()
    asking = asyncio.create_task(ask(llm, heard=heard))
    await heard.waiting.wait()
    asking.cancel()
    await asyncio.wait([asking])
    return heard.retries[0]


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"retry-after": "600"},
        lambda: {"retry-after-ms": "600000"},
        lambda: {"retry-after": email.utils.formatdate(time.time() + 600, usegmt=True)},
    ],
)
async def test_agents_that_share_an_llm_all_wait_as_long_as_the_server_asks(serve, headers):
    endpoint = serve(refuse(429, "Slow down", headers=headers()))
    llm = LLM("m", base_url=endpoint.url)
    for _agent in range(2):
        error, delay = await announced_wait(llm)
        assert "Slow down" in error
        assert 480 < delay <= 600
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("value", ["soon", "-5", "nan", ""])
async def test_a_senseless_retry_after_is_ignored(serve, value):
    endpoint = serve(refuse(429, "Slow down", headers={"retry-after": value}), say("Hi"))
    assert (await ask(LLM("m", base_url=endpoint.url))).text == "Hi"


async def test_a_silent_stream_times_out_and_is_closed(serve):
    endpoint = serve(stall("Half"))
    assert "LLM(timeout=...)" in await error_of(LLM("m", base_url=endpoint.url, timeout=2, max_retries=0))
    await endpoint.hung_up()


@pytest.mark.parametrize("ending", [["data: [DONE]", STALL], [CUT], [b'data: {"usa', CUT]])
async def test_a_finished_reply_stands_however_the_connection_ends(serve, ending):
    endpoint = serve(stream(chunk({"content": "Hi"}, "stop"), *ending))
    assert (await ask(LLM("m", base_url=endpoint.url, max_retries=0))).text == "Hi"


async def test_cancelling_closes_the_stream(serve):
    endpoint, heard = serve(stall("Half")), Heard()
    asking = asyncio.create_task(ask(LLM("m", base_url=endpoint.url), heard=heard))
    await heard.started.wait()
    asking.cancel()
    await endpoint.hung_up()
    assert asking.cancelled()


async def test_a_wrong_address_is_named():
    with socket.socket() as bound_but_not_listening:
        bound_but_not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound_but_not_listening.getsockname()[1]}/v1"
        error = await error_of(LLM("m", base_url=url))
    assert "could not be reached" in error
    assert error.endswith(f"base_url is right: {url}")


async def test_an_endpoint_that_worked_before_gets_every_retry(serve):
    page = {"status": 200, "body": "<p>Restarting</p>"}
    llm = LLM("m", base_url=serve(page, page, say("Hi"), page, page, page, say("Back")).url)
    assert "Restarting. Tried 2 times." in await error_of(llm)
    assert [(await ask(llm)).text for _ in range(2)] == ["Hi", "Back"]


async def test_a_redirect_is_reported_and_not_followed(serve):
    target = serve(say("Hi"))
    moved = serve({"status": 307, "headers": {"location": f"{target.url}/chat/completions"}, "body": ""})
    assert f"redirects to {target.url}" in await error_of(LLM("m", base_url=moved.url))
    assert not target.requests


async def test_an_endless_error_body_gives_a_short_error(serve):
    endpoint = serve({"status": 400, "events": [b"x" * 100_000, STALL]})
    assert len(await error_of(LLM("m", base_url=endpoint.url))) < 1_000
