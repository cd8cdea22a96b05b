import asyncio
import base64
import json
import urllib.request

import pytest

from maa_notebook import MaaError, MultiAgentWeb, tool
from maa_notebook.examples import qa_cluster
from maa_notebook.integrations.opencode import install_ask_qa, opencode_tool
from tests.integrations.helpers import outcomes, package_log
from tests.integrations.opencode_server import PASSWORD, model, serving
from tests.support.endpoint import Endpoint, cut, refuse, stall
from tests.support.team import agent, calls, logged, room, said, upcoming

# The first test installs the npm packages.
pytestmark = pytest.mark.timeout(600)
# Does for the answer to each of the calls for providers, for a session and for a message.
FINE = {"status": 200, "body": {"id": "s1", "info": {}, "parts": []}}


@pytest.fixture(scope="module")
def endpoint():
    with Endpoint(model) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    install_ask_qa(folder)
    return folder


@pytest.fixture(scope="module")
def url(node_modules, sandbox, project, endpoint):
    with serving(node_modules, sandbox, project, endpoint.url) as url:
        yield url


@pytest.fixture
def ask(url):
    return opencode_tool(url, password=PASSWORD)


def api(url, path, method="GET"):
    login = {"Authorization": f"Basic {base64.b64encode(f'opencode:{PASSWORD}'.encode()).decode()}"}
    with urllib.request.urlopen(urllib.request.Request(url + path, method=method, headers=login)) as answer:
        return json.load(answer)


def asks(message):
    return calls("ask_opencode", message=message)


async def test_each_agent_has_a_session_of_its_own(ask, url):
    alice = agent("alice", [asks("one"), asks("二"), "done"], tools=[ask])
    bob = agent("bob", [asks("three"), "done"], tools=[ask])
    env = room(alice, bob, tool_confirmation="allow")
    env.predict("go")
    await env.settle()
    assert said(alice, "tool") == ["small heard: one", "small heard: one | 二"]
    assert said(bob, "tool") == ["small heard: three"]
    assert {"maa-notebook: alice", "maa-notebook: bob"} <= {found["title"] for found in api(url, "/session")}


async def test_it_needs_a_yes_by_default(ask, endpoint):
    before = len(endpoint.requests)
    _, (event,) = await outcomes([ask], asks("hello"), tool_confirmation="ask")
    assert (event.status, len(endpoint.requests)) == ("denied", before)


async def test_a_model_failure_is_a_failed_call_and_the_session_goes_on(ask):
    _, (failed, later) = await outcomes([ask], asks("FAIL No credit left"), asks("again"))
    assert failed.status == "failed"
    assert failed.result == "Error: opencode could not answer (APIError): No credit left"
    assert later.result.endswith("again")


async def test_an_interrupt_stops_opencodes_model_and_spares_the_next_message(ask, endpoint):
    alice = agent("alice", [asks("STALL"), asks("next"), "done"], tools=[ask])
    env, stalled = room(alice, tool_confirmation="allow"), len(endpoint.requests) + 1
    env.predict("go")
    await endpoint.received(stalled)
    env.interrupt("alice")
    env.predict("go on")
    await endpoint.hung_up(stalled)
    await env.settle()
    assert [event.status for event in logged(env, "tool_finished")] == ["interrupted", "done"]
    assert said(alice, "tool")[1] == "small heard: STALL | next"


async def test_a_call_that_waits_at_opencodes_permission_prompt_is_aborted(ask, url, project):
    call = asyncio.create_task(ask("RUN touch made.txt"))
    while not await asyncio.to_thread(api, url, "/permission"):
        assert not call.done()
    call.cancel()
    await asyncio.wait([call])
    assert api(url, "/session/status") == {}
    assert not (project / "made.txt").exists()


@pytest.fixture(scope="module")
def inquisitive(node_modules, sandbox, endpoint, tmp_path_factory):
    """A server whose every agent may ask questions, and whose planner asks for leave to start building."""
    project = tmp_path_factory.mktemp("inquisitive")
    settings = {"OPENCODE_PERMISSION": '{"question": "allow"}', "OPENCODE_EXPERIMENTAL_PLAN_MODE": "true"}
    apart = {**sandbox, "HOME": str(tmp_path_factory.mktemp("home"))}  # Sessions are kept there.
    with serving(node_modules, apart, project, endpoint.url, **settings) as url:
        yield url


@pytest.mark.parametrize(
    ("message", "who", "unavailable"),
    [
        ("ASK Which?", "build", "question"),
        ("DELEGATE ASK Which?", "build", "question"),
        ("PLANNED", "plan", "plan_exit"),
    ],
)
async def test_opencode_cannot_wait_for_an_answer_that_nobody_will_give(
    inquisitive, message, who, unavailable
):
    call = asyncio.create_task(opencode_tool(inquisitive, password=PASSWORD, agent=who)(message))
    while not call.done():
        assert await asyncio.to_thread(api, inquisitive, "/question") == []
    assert f"unavailable tool '{unavailable}'" in call.result()


def warm_ups(server):
    return sum(request.path.endswith("/config/providers") for request in server.requests)


async def test_agents_that_begin_together_share_one_warm_up():
    with Endpoint([FINE]) as server:
        ask = opencode_tool(server.url)
        env = room(
            *(agent(name, [asks("hi"), "done"], tools=[ask]) for name in "abc"), tool_confirmation="allow"
        )
        env.predict("go")
        await env.settle()
        await ask("from a cell")
        assert [event.status for event in logged(env, "tool_finished")] == ["done"] * 3
        assert warm_ups(server) == 1


async def test_a_server_that_went_away_is_warmed_up_again():
    with Endpoint([FINE, FINE, cut(), FINE]) as server:
        ask = opencode_tool(server.url)
        with pytest.raises(RuntimeError, match="did not answer"):
            await ask("hi")
        await ask("again")
        assert warm_ups(server) == 2


@pytest.mark.parametrize("seconds", [0.005, 0.5])
async def test_a_timeout_leaves_opencode_idle_however_early_it_comes(ask, url, seconds):
    _, (event,) = await outcomes([tool(timeout=seconds)(ask)], asks("STALL"))
    assert event.status == "timeout", event.result
    assert api(url, "/session/status") == {}


@pytest.mark.parametrize("seconds", [0.1, 0.3])
async def test_a_timeout_while_a_new_server_loads_leaves_it_working(
    node_modules, sandbox, tmp_path, endpoint, seconds
):
    with serving(node_modules, sandbox, tmp_path, endpoint.url) as url:
        ask = opencode_tool(url, password=PASSWORD)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(ask("STALL"), seconds)
        assert (await ask("again")).endswith("again")


async def test_a_deleted_session_is_replaced_with_a_notice(ask, url):
    await ask("first")
    for session in api(url, "/session"):
        api(url, f"/session/{session['id']}", "DELETE")
    assert (await ask("second")).splitlines() == [
        "[The earlier opencode session is gone, so this message began a new one.]",
        "small heard: second",
    ]


async def test_model_agent_and_directory_are_passed_on(url, endpoint, project):
    (folder := project / "a & 文 #1").mkdir()
    ask = opencode_tool(url, password=PASSWORD, model="mock/org/large", agent="plan", directory=folder)
    assert await ask("hi") == "org/large heard: hi"
    request = json.dumps(endpoint.bodies[-1], ensure_ascii=False)
    assert str(folder) in request
    assert "Plan Mode" in request


@pytest.mark.parametrize("wrong", [{"model": "mock/absent"}, {"agent": "absent"}])
async def test_an_unknown_model_or_agent_is_an_error(url, wrong):
    with pytest.raises(MaaError, match="Check the url, model and agent"):
        await opencode_tool(url, password=PASSWORD, **wrong)("hi")


async def test_the_password_comes_from_the_environment_and_a_wrong_one_is_named(url, monkeypatch):
    monkeypatch.setenv("OPENCODE_SERVER_PASSWORD", PASSWORD)
    assert await opencode_tool(url)("hi") == "small heard: hi"
    with pytest.raises(RuntimeError, match="refused the login"):
        await opencode_tool(url, password="wrong")("hi")


async def test_the_environments_password_is_not_for_other_computers(monkeypatch):
    monkeypatch.setenv("OPENCODE_SERVER_PASSWORD", PASSWORD)
    sent = []

    async def record_instead_of_sending(_url, _body, headers):
        sent.append(headers)
        raise ConnectionError

    monkeypatch.setattr("maa_notebook.integrations.opencode.session.request", record_instead_of_sending)
    with pytest.raises(RuntimeError, match="did not answer"):
        await opencode_tool("http://elsewhere.invalid")("hi")
    assert sent == [{}]


async def test_a_server_that_is_not_opencode_or_hangs_up_gives_a_clear_error():
    page = {"status": 200, "body": f"<html>{PASSWORD}</html>"}
    with Endpoint([page, page, cut()]) as other:
        ask = opencode_tool(other.url, password=PASSWORD)
        with pytest.raises(MaaError, match=r"answered HTTP 200 <html>\[key hidden\]"):
            await ask("hi")
        with pytest.raises(RuntimeError, match="Check that `opencode serve` runs there"):
            await ask("hi")


async def test_an_abort_that_is_not_confirmed_is_reported(monkeypatch):
    monkeypatch.setattr("maa_notebook.integrations.opencode.session.ABORT_PATIENCE", 0.1)
    providers, session = {"status": 200, "body": {}}, {"status": 200, "body": {"id": "s1"}}
    replies = [providers, session, stall(), refuse(500, "stuck")]
    with Endpoint(replies) as stuck, package_log() as log:
        call = asyncio.create_task(opencode_tool(stuck.url)("hi"))
        await stuck.received(3)
        call.cancel()
        assert "may still be working" in await log.get()
        await stuck.hung_up(3)
        assert (await stuck.received(4)).path == "/v1/session/s1/abort"


@pytest.mark.parametrize(
    ("url", "options", "advice"),
    [
        ("localhost:1", {}, "not a web address"),
        ("http://host", {"model": "gpt"}, "provider/model"),
        ("http://host", {"password": 1}, "is a string"),
        ("http://host", {"pasword": "x"}, "Did you mean 'password'"),
    ],
)
def test_bad_arguments_are_refused_at_once(url, options, advice):
    with pytest.raises(MaaError, match=advice):
        opencode_tool(url, **options)


async def test_opencode_gives_the_qa_cluster_a_task(node_modules, sandbox, endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("maa_notebook.examples.scripting.SECONDS_A_WORD", 0)
    env = qa_cluster.build()
    env.tool_confirmation = "allow"
    web = MultiAgentWeb(env, port=0)
    await web.start()
    install_ask_qa(tmp_path)
    try:
        with serving(node_modules, sandbox, tmp_path, endpoint.url, MAA_CONSOLE_URL=web.url) as url:
            ask = opencode_tool(url, password=PASSWORD)
            assert "Delivered to lead." in await ask(f"QA {qa_cluster.TASK}")
            await env.settle()
            assert (env.history()[0].recipient, env.history()[0].content) == ("lead", qa_cluster.TASK)
            assert "Bug in" in env.agents["lead"].last_text

            env.add_agent(agent("reporter", [asks(env.agents["lead"].last_text), "sent"], tools=[ask]))
            reported = upcoming(env, "tool_finished")
            env.predict("Report back.", main_agent="reporter")
            assert "Bug in" in (await reported).result

            env.remove_agent("lead")
            refused = await ask("QA Once more.")
            assert "HTTP 400" in refused
            assert "no agent 'lead'" in refused
    finally:
        await web.stop()
    assert web.token not in json.dumps(endpoint.bodies)


async def test_ask_qa_has_no_default_address(ask):
    assert "Start opencode with MAA_CONSOLE_URL set" in await ask("QA hello")


def test_installing_again_keeps_a_changed_copy(tmp_path):
    copy = install_ask_qa(tmp_path)
    assert copy == tmp_path / ".opencode/tools/ask_qa.ts"
    copy.write_bytes(b"\xef\xbb\xbf" + copy.read_bytes().replace(b"\n", b"\r\n"))
    assert install_ask_qa(tmp_path) == copy
    copy.write_text("mine")
    with pytest.raises(ValueError, match="left as it is"):
        install_ask_qa(tmp_path)
    assert copy.read_text() == "mine"
    with pytest.raises(ValueError, match="no folder"):
        install_ask_qa(tmp_path / "absent")
