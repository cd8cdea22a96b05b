"""Child processes behind a company's proxy and certificate authority."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

import pytest

from maa_notebook import MultiAgentWeb
from maa_notebook.integrations.lark import LarkBridge, LarkClient
from maa_notebook.integrations.mcp import MCPClient
from tests.integrations.company_network import Authority, Proxy
from tests.integrations.lark_cloud import Cloud, message
from tests.support.team import agent, room

# A test may be the one that installs the npm packages.
pytestmark = pytest.mark.timeout(600)
SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py")), "stdio"]
FETCHING_SERVER = """
import sys, httpx2
from mcp.server.mcpserver import MCPServer

server = MCPServer("fetching")

@server.tool()
def fetch() -> str:
    return httpx2.post(sys.argv[1], json={}).json()["msg"]

server.run()
"""


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
async def cloud(authority):
    async with Cloud(authority.tls) as cloud:
        yield cloud


@pytest.fixture
async def proxy(cloud):
    async with Proxy(cloud.port) as proxy:
        yield proxy


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """Return a function that makes its keywords the only network settings."""

    def configure(**settings):
        for name in [name for name in os.environ if re.search(r"(?i)proxy|cert|_ca", name)]:
            monkeypatch.delenv(name)
        for name, value in {"HOME": tmp_path, **settings}.items():
            monkeypatch.setenv(name, str(value))

    monkeypatch.chdir(tmp_path)
    return configure


@pytest.fixture
async def web():
    web = MultiAgentWeb(room(agent("lead")), port=0)
    await web.start()
    yield web
    await web.stop()


async def assert_bridge_works(cloud, web):
    arrived = asyncio.Queue()
    web.env.bus.add_listener(arrived.put_nowait)
    async with LarkBridge(web.url, allow=["oc_team"], **cloud.login):
        await cloud.push(message("hello"))
        assert (await arrived.get()).content.endswith("hello")


async def test_an_mcp_server_gets_out_even_from_another_folder(cloud, proxy, configure, tmp_path):
    configure(HTTPS_PROXY=proxy.url, SSL_CERT_FILE="authority.pem")
    command = [sys.executable, "-c", FETCHING_SERVER, f"{cloud.login['domain']}/callback/ws/endpoint"]
    async with MCPClient(command, cwd=tmp_path.parent) as client:
        assert "app_id or app_secret is invalid" in await client["fetch"]()
    assert proxy.tunnels == 1


async def test_an_mcp_server_gets_no_key_and_given_settings_replace_ours_in_either_case(proxy, configure):
    keys = dict.fromkeys(["OPENAI_API_KEY", "LITELLM_PROXY_API_KEY", "HTTPS_PROXY_TOKEN"], "a-model's-key")
    configure(https_proxy=proxy.url, HTTP_PROXY=proxy.url, no_proxy="intranet", **keys)
    async with MCPClient(SERVER, env={"HTTPS_PROXY": ""}) as client:
        seen = json.loads(await client["whoami"]())["env"]
    proxies = {name: value for name, value in seen.items() if "proxy" in name.lower()}
    assert proxies.pop("HTTP_PROXY").startswith("http://")
    assert proxies == {"HTTPS_PROXY": "", "no_proxy": "intranet"}
    assert "a-model's-key" not in seen.values()


async def test_a_servers_last_words_do_not_show_the_proxys_password(proxy, configure):
    configure(HTTPS_PROXY=proxy.url)
    with pytest.raises(RuntimeError, match=r"last words: http://\[key hidden\]$"):
        await MCPClient([sys.executable, "-c", "import os; exit(os.environ['HTTPS_PROXY'])"]).start()


async def test_the_official_lark_server_gets_out_with_pythons_settings(cloud, proxy, configure, node_modules):
    configure(HTTPS_PROXY=proxy.url, SSL_CERT_FILE="authority.pem")
    data = {"receive_id": "oc_team", "msg_type": "text", "content": '{"text": "hi"}'}
    async with LarkClient(**cloud.login, command=[node_modules / ".bin/lark-mcp"]) as lark:
        await lark["im_v1_message_create"](data=data, params={"receive_id_type": "chat_id"})
    assert len(cloud.sent) == 1
    assert proxy.tunnels > 0


@pytest.mark.parametrize(
    ("via", "trust"), [("HTTPS_PROXY", "SSL_CERT_FILE"), ("all_proxy", "REQUESTS_CA_BUNDLE")]
)
async def test_larks_login_and_socket_both_go_through_the_proxy(cloud, proxy, configure, web, via, trust):
    configure(**{via: proxy.url, trust: "authority.pem"})
    await assert_bridge_works(cloud, web)
    assert proxy.tunnels == 2


async def test_the_proxy_itself_may_speak_tls(cloud, authority, configure, web):
    async with Proxy(cloud.port, authority.tls) as proxy:
        configure(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=authority.file)
        await assert_bridge_works(cloud, web)
    assert proxy.tunnels == 2


async def test_lark_heeds_no_proxy_and_both_files_of_authorities(cloud, proxy, configure, web, tmp_path):
    (folder := tmp_path / "other").mkdir()
    files = {"SSL_CERT_FILE": "authority.pem", "REQUESTS_CA_BUNDLE": Authority(folder).file}
    configure(HTTPS_PROXY=proxy.url, NO_PROXY="127.0.0.1", **files)
    await assert_bridge_works(cloud, web)
    assert proxy.tunnels == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "CERTIFICATE_VERIFY_FAILED"),
        ({"REQUESTS_CA_BUNDLE": "absent.pem"}, "absent.pem could not be loaded"),
    ],
)
async def test_lark_refuses_an_authority_that_is_not_named(cloud, configure, web, settings, cause):
    configure(**settings)
    with pytest.raises(RuntimeError, match=f"{cause}.*SSL_CERT_FILE"):
        await LarkBridge(web.url, allow=[], **cloud.login).start()
