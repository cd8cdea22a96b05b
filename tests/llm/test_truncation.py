"""Ollama drops the oldest messages in silence. The last tests run a real one, if it is on the PATH."""

import shutil

import pytest

from maa_notebook import LLM, Agent
from maa_notebook.core.errors import ContextOverflow
from tests.llm.calling import ADD, ask
from tests.support.endpoint import DONE, chunk, stream
from tests.support.ollama import serving_ollama
from tests.support.team import room

SENTENCE = "The quick brown fox jumps over the lazy dog. "  # nine words, and ten tokens


def user(sentences):
    return {"role": "user", "content": SENTENCE * sentences}


def conversation(turns, sentences=10):
    return [*[user(sentences), {"role": "assistant", "content": "Yes"}] * (turns - 1), user(sentences)]


def counted(tokens, fingerprint="fp_ollama", **more):
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, **more}
    return stream(
        chunk({"content": "Yes"}, "stop"), {"usage": usage, "system_fingerprint": fingerprint}, DONE
    )


@pytest.mark.parametrize(
    ("reply", "messages"),
    [
        (counted(4000), conversation(60)),
        (counted(30), [user(500), user(1)]),
        (counted(4096), [user(420)]),
        (counted(4000), [{"role": "user", "content": "汉字" * 10_000}]),
        (counted(4000, "a proxy"), conversation(60)),
    ],
    ids=["many turns", "one long turn", "cut inside", "Chinese", "behind a proxy"],
)
async def test_a_count_too_low_for_the_request_is_an_overflow(serve, reply, messages):
    endpoint = serve(reply)
    with pytest.raises(ContextOverflow, match="OLLAMA_CONTEXT_LENGTH"):
        await ask(LLM("m", base_url=endpoint.url), messages)
    assert len(endpoint.requests) == 1


async def test_a_conversation_that_grew_while_its_count_did_not_is_an_overflow_each_time(serve):
    llm = LLM("m", base_url=serve(counted(3900), counted(4010), counted(4020)).url)
    for turns in 30, 31:
        await ask(llm, conversation(turns))
    for _retry in range(2):
        with pytest.raises(ContextOverflow):
            await ask(llm, conversation(32))
    assert (await ask(llm, conversation(3))).text == "Yes"


@pytest.mark.parametrize(
    ("reply", "messages"),
    [
        (counted(120, "another server"), conversation(60)),
        (counted(4000, "another server", prompt_tokens_details={"cached_tokens": 2000}), conversation(60)),
        (counted(4000, "another server"), conversation(40)),
        (counted(4096), conversation(40)),
        (counted(0), conversation(60)),
        (counted(50), [{"role": "user", "content": "=" * 2000 + " " * 2000}]),
        (
            counted(50),
            [user(1), {"role": "assistant", "content": f"<think>{SENTENCE * 99}</think>"}, user(1)],
        ),
    ],
    ids=["hidden cache", "cache", "fits", "fits exactly", "no count", "long tokens", "old reasoning"],
)
async def test_a_low_count_with_another_cause_is_no_alarm(serve, reply, messages):
    assert (await ask(LLM("m", base_url=serve(reply).url), messages)).text == "Yes"


async def test_a_template_may_hide_the_tools_after_a_call_and_the_reasoning_after_a_turn(serve):
    llm = LLM("m", base_url=serve(*map(counted, [100, 50, 900, 150])).url)
    messages = [user(1)]
    for next_role in "tool", "tool", "user", None:
        assert (await ask(llm, messages, [ADD])).text == "Yes"
        messages += [{"role": "assistant", "content": "Hm"}, {"role": next_role, "content": "3"}]


@pytest.fixture(scope="module")
def ollama():
    if not (program := shutil.which("ollama")):
        pytest.skip("Ollama is not installed. conda-forge has it.")
    with serving_ollama(program, context=512) as served:
        yield served


@pytest.mark.timeout(600)
@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_a_real_ollama_is_caught_at_the_first_message_that_it_drops(ollama, api):
    llm = LLM(**ollama, api=api, max_tokens=1)
    # The second time, every token comes from the cache.
    counts = [(await ask(llm, conversation(turns))).usage.prompt_tokens for turns in (1, 2, 3, 4, 4)]
    assert counts[-1] == counts[-2] > 512 - counts[0]
    with pytest.raises(ContextOverflow, match="OLLAMA_CONTEXT_LENGTH"):
        await ask(llm, conversation(5))


@pytest.mark.timeout(600)
async def test_a_team_on_a_real_ollama_goes_on_without_tools_and_compacts_what_would_be_dropped(ollama):
    llm = LLM(**ollama, max_tokens=4, temperature=0)
    env = room(Agent(llm, "a", auto_compact=True), Agent(llm, "b"))
    for _ in range(5):
        env.predict(SENTENCE * 10, "a")
        await env.settle()
    rows = env.to_dataframe("llm_calls")
    assert (rows.summary.sum(), rows.status.iloc[-1]) == (1, "done")
    assert [notice.kind for notice in env.notices] == ["tools_left_out"]
