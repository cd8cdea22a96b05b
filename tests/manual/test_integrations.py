"""The pages about other programs, each of which is the real one or a mock that the test starts."""

import shutil
import sys
from pathlib import Path

import pytest

from maa_notebook import ScriptedLLM
from tests.integrations import opencode_server
from tests.integrations.lark_cloud import Cloud, message
from tests.manual.pages import reading
from tests.support.endpoint import Endpoint
from tests.support.team import agent, batch, calls, room, said, upcoming

# A test may be the one that installs the npm packages.
pytestmark = pytest.mark.timeout(600)


async def test_mcp_gives_agents_a_servers_tools():
    shutil.copy(Path(__file__).with_name("files_server.py"), ".")
    Path("notes.md").write_text("Buy tea.")
    alice = agent("alice", [calls("read", path="notes.md"), "Read."])
    bob = agent("bob", [batch(calls("index"), calls("search", word="tea")), "Found."])
    env, asked = room(alice, bob), []
    env.on_confirm(lambda confirmation: asked.append(confirmation.tool) or True)
    with reading("docs/mcp.md", env=env, alice=alice, bob=bob) as page:
        await page.run({'"python"': repr(sys.executable)})
        await page.run()
    env.predict("Go")
    await env.settle()
    await page["files"].stop()
    assert said(alice, "tool") == ["Buy tea."]
    assert said(bob, "tool") == ["indexed", "tea is in docs"]
    assert asked == ["index", "search"]


async def test_opencode_is_asked_and_asks(node_modules, sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda *_: opencode_server.PASSWORD)
    lead = agent("lead", [calls("ask_opencode", message="QA Test it."), "Asked."])
    env = room(lead, tool_confirmation="allow")
    with reading("docs/opencode.md", lead=lead, llm=ScriptedLLM(["On it."])) as page:
        # opencode needs the console's address when it starts, so the second example goes first.
        page.left.reverse()
        await page.run({'"~/my-project"': '"."', "token=": "port=0, token="})
        web = page["web"]
        with (
            Endpoint(opencode_server.model) as model,
            opencode_server.serving(
                node_modules, sandbox, tmp_path, model.url, MAA_CONSOLE_URL=web.url
            ) as url,
        ):
            page.names["url"] = url
            await page.run({'"http://127.0.0.1:4096"': "url"})
            env.predict("Go")
            await env.settle()
        await web.stop()
    assert "Delivered to lead." in said(lead, "tool")[0]
    assert [mail.content for mail in web.env.history()] == ["Test it."]


async def test_lark_brings_a_message_and_takes_the_answer(node_modules, sandbox, monkeypatch):
    for name, value in sandbox.items():
        monkeypatch.setenv(name, value)
    data = {"receive_id": "oc_team", "msg_type": "text", "content": '{"text": "On it."}'}
    lead = agent(
        "lead", [calls("im_v1_message_create", data=data, params={"receive_id_type": "chat_id"}), "."]
    )
    env, installed = room(lead, tool_confirmation="allow"), [node_modules / ".bin/lark-mcp"]
    async with Cloud() as cloud:
        with reading("docs/lark.md", env=env, lead=lead, login=cloud.login, installed=installed) as page:
            await page.run({"LarkClient()": "LarkClient(command=installed, **login)"})
            ids = {"oc_...": "oc_team", "ou_...": "ou_bob"}
            await page.run({**ids, "(env)": "(env, port=0)", '"lead")': '"lead", **login)'})
        answered = upcoming(env, "tool_finished")
        await cloud.push(message("Test the release"))
        await answered
        for name in ("bridge", "web", "lark"):
            await page[name].stop()
    assert said(lead, "user")[0].endswith("in chat oc_team:\nTest the release")
    assert [post["content"] for post in cloud.sent] == [data["content"]]
