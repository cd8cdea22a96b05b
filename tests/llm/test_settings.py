"""Where the endpoint, model and key come from, and where a key may go."""

import json
import logging
import pickle
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

from maa_notebook.core.errors import DefinitionError, ModelError, UsageError
from maa_notebook.core.secrets import MASK, redact
from maa_notebook.llm import LLM
from tests.llm.calling import HELLO, Heard, ask, error_of
from tests.support.endpoint import refuse, say


def write_dotenv(encoding="utf-8", newline="\n", **values):
    text = "".join(f"OPENAI_{name}={value}\n" for name, value in values.items())
    Path(".env").write_text(f"{text}# clé\n", encoding, newline=newline)


def test_with_nothing_set_the_error_shows_the_ways_to_set_it():
    with pytest.raises(UsageError, match=r"(?s)api_key=.*base_url=.*OPENAI_API_KEY.*\.env.*LLM\.local\(\)"):
        LLM()


def test_a_missing_model_is_named(serve):
    with pytest.raises(UsageError, match="OPENAI_MODEL"):
        LLM(base_url=serve(say("Hi")).url)


def test_a_misspelt_base_url_is_not_reported_as_missing():
    with pytest.raises(DefinitionError, match="Did you mean 'base_url'"):
        LLM("m", baseurl="")


@pytest.mark.parametrize(
    "url", ["host.invalid/v1", "ftp://host.invalid", "http://", "http://a b", "http://a:b"]
)
def test_a_base_url_that_is_no_address_is_refused(url):
    with pytest.raises(UsageError, match="starts with http"):
        LLM("m", base_url=url)


def test_a_key_with_a_stray_character_is_refused_without_being_shown():
    with pytest.raises(UsageError, match=r"^The API key has a line break or a character that no key has"):
        LLM("m", api_key="“pasted-with-quotes”")


def test_responses_is_the_default_only_at_openai():
    assert LLM("m", api_key="k").api == LLM("m", base_url="https://eu.api.openai.com/v1").api == "responses"
    assert LLM("m", api_key="k", api="chat").api == "chat"
    assert LLM("m", base_url="https://api.openai.com.invalid/v1").api == "chat"


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions", "/chat/completions/ \n", "/responses"])
async def test_a_pasted_base_url_works_and_needs_no_key(serve, ending):
    endpoint = serve(say("Hi"))
    await ask(LLM("m", base_url=endpoint.url + ending))
    assert endpoint.requests[0].path == "/v1/chat/completions"
    assert "authorization" not in endpoint.requests[0].headers


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_a_dotenv_saved_on_windows_works_from_a_folder_below_it(serve, monkeypatch, encoding):
    endpoint = serve(say("Hi"))
    write_dotenv(encoding, "\r\n", API_KEY='"from-file"', BASE_URL=endpoint.url, MODEL="m")
    Path("notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    await ask(LLM())
    assert endpoint.requests[0].headers["authorization"] == "Bearer from-file"
    assert endpoint.bodies[0]["model"] == "m"


def test_arguments_come_before_the_environment_and_that_before_dotenv(serve, monkeypatch):
    write_dotenv(MODEL="from-file", BASE_URL=serve(say("Hi")).url)
    assert LLM().model == "from-file"
    monkeypatch.setenv("OPENAI_MODEL", "from-shell")
    assert (LLM().model, LLM("given").model) == ("from-shell", "given")


async def test_a_key_from_the_environment_goes_only_to_its_own_endpoint(serve, monkeypatch):
    home, other = serve(say("Hi")), serve(refuse(401, "No key"))
    monkeypatch.setenv("OPENAI_BASE_URL", home.url)
    for name in "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID":
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private")

    await ask(LLM("m", base_url=f"{home.url}/"))
    error = await error_of(LLM("m", base_url=other.url))

    assert home.requests[0].headers["authorization"] == "Bearer private"
    assert "private" not in json.dumps(other.requests[0].headers)
    assert "OPENAI_API_KEY was not sent" in error


async def test_a_key_in_the_shell_does_not_go_to_an_address_in_dotenv(serve, monkeypatch):
    endpoint = serve(refuse(401, "No key"))
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    write_dotenv(BASE_URL=endpoint.url)
    assert "in the same place" in await error_of(LLM("m"))
    assert "authorization" not in endpoint.requests[0].headers


@pytest.mark.parametrize("name", ["API_KEY", "MODEL", "BASE_URL"])
def test_a_dotenv_cannot_pull_a_value_out_of_the_shell(serve, monkeypatch, name):
    monkeypatch.setenv("CLOUD_SECRET", "private")
    values = {"API_KEY": "k", "MODEL": "m", "BASE_URL": serve(say("Hi")).url}
    write_dotenv(**{**values, name: values[name] + "${CLOUD_SECRET}"})
    with pytest.raises(UsageError, match=f"OPENAI_{name} in .env refers to another variable"):
        LLM()


def test_a_reference_in_dotenv_that_is_not_used_does_no_harm(serve):
    write_dotenv(API_KEY="${OTHER_KEY}", MODEL="${OTHER_MODEL}")
    assert LLM("m", base_url=serve(say("Hi")).url).model == "m"


async def test_a_login_in_the_url_is_sent_and_not_shown(serve):
    endpoint = serve(say("Hi"))
    llm = LLM("m", base_url=endpoint.url.replace("//", "//ann:p%40ss@") + "?key=k")
    await ask(llm)
    assert llm.base_url == endpoint.url
    assert endpoint.requests[0].headers["authorization"] == "Basic YW5uOnBAc3M="
    assert endpoint.requests[0].path == "/v1/chat/completions?key=k"


async def test_keys_reach_the_endpoint_and_nothing_that_is_shown(serve, caplog):
    caplog.set_level(logging.DEBUG)
    keys = [f"secret-{place}-0123456789" for place in ("argument", "header", "query", "body")]
    endpoint, heard = serve(refuse(500, f"Rejected {' '.join(keys)}")), Heard()
    llm = LLM(
        "m",
        base_url=endpoint.url,
        api_key=keys[0],
        extra_headers={"Helicone-Auth": f"Bearer {keys[1]}"},
        extra_query={"key": keys[2]},
        extra_body={"fallback": {"api_key": keys[3], "model": "other"}, "prompt_cache_key": "team"},
    )
    with pytest.raises(ModelError) as caught:
        await ask(llm, heard=heard)

    assert all(key in repr(endpoint.requests[0]) for key in keys)
    body = llm.body(HELLO, [])
    assert (body["fallback"], body["prompt_cache_key"]) == ({"api_key": MASK, "model": "other"}, "team")
    shown = [llm, body, heard.retries, caplog.text, traceback.format_exception(caught.value)]
    assert "secret-" not in repr(shown) + redact(" ".join(keys))


async def test_an_llm_that_was_used_can_be_sent_to_a_worker(serve):
    llm = LLM("m", base_url=serve(say("Hi")).url)
    await ask(llm)
    copy = pickle.loads(pickle.dumps(llm))
    assert (repr(copy), (await ask(copy)).text) == ("LLM('m', api='chat')", "Hi")


def test_a_model_sent_to_another_process_has_its_key_hidden_there():
    key = "sk-" + "travels" * 4
    sent = pickle.dumps(LLM("model", base_url="http://model.invalid/v1", api_key=key))
    code = f"""
import pickle, sys
from maa_notebook import Message
pickle.load(sys.stdin.buffer)
print(Message("alice", {key!r}).content)
"""
    assert subprocess.check_output([sys.executable, "-c", code], input=sent).strip() == b"[key hidden]"
