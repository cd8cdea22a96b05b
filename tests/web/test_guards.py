"""The console is closed to whoever lacks its token, and to other sites."""

import asyncio
import io
import json
import logging
import webbrowser
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from maa_notebook import MultiAgentWeb
from maa_notebook.web.routes import LARGEST_MESSAGE
from tests.support.team import agent, room

GO = {"content": "Go"}


async def statuses(console, headers, query=""):
    """Return the status of each route that gives or takes data, where 101 is an open socket."""
    found = []
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    }
    for method, path, more in [
        ("GET", "/", {}),
        ("GET", "/health", {}),
        ("POST", "/instruction", {}),
        ("GET", "/ws", upgrade),
        ("GET", "/view", upgrade),
    ]:
        body = GO if method == "POST" else None
        async with console.http.request(method, path + query, json=body, headers=headers | more) as response:
            found.append(response.status)
    return found


OPEN = [200, 200, 200, 101, 101]


async def test_the_token_is_random_and_works_in_a_header_or_the_query(console):
    assert len(console.web.token) >= 43
    assert console.web.token != MultiAgentWeb(console.env, port=0).token
    assert await statuses(console, console.bearer) == OPEN
    assert await statuses(console, {"Authorization": f"bearer {console.web.token}"}) == OPEN
    assert await statuses(console, {}, f"?token={console.web.token}") == OPEN


async def test_a_given_token_is_escaped_in_the_url(serve):
    console = await serve(room(agent("alice")), token="a+b/c=&d")
    assert await statuses(console, {}, f"?{urlsplit(console.web.url).query}") == OPEN
    assert await statuses(console, {"Authorization": "Bearer a+b/c=&d"}) == OPEN


async def test_a_missing_or_wrong_token_is_refused_everywhere(console):
    token = console.web.token
    for header in ["", "Bearer", f"Bearer {token[:-1]}", f"Bearer {token}x", f"Basic {token}", "Bearer é"]:
        assert await statuses(console, {"Authorization": header}) == [401] * 5
    for query in ["", "?token=", "?token=%ff", f"?token={token[1:]}", "?ticket=", f"?ticket={token}"]:
        assert await statuses(console, {}, query) == [401] * 5
    assert console.env.history() == []
    _, answer = await console.request("GET", "/health", headers={})
    assert "Authorization: Bearer" in answer["error"]


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.example", "[", ""])
async def test_a_foreign_host_is_refused_even_with_the_token(console, host):
    assert await statuses(console, {**console.bearer, "Host": f"{host}:{console.web.port}"}) == [403] * 5
    assert console.env.history() == []


async def test_a_foreign_origin_is_refused_even_with_the_token(console):
    own = console.web.base_url
    for origin in ["https://other.example", "null", "", "http://127.0.0.1:1", f"{own}.other.example"]:
        assert await statuses(console, {**console.bearer, "Origin": origin}) == [403] * 5
    assert console.env.history() == []
    assert await statuses(console, {**console.bearer, "Origin": own}) == OPEN


async def test_a_tunnel_and_a_named_proxy_are_not_foreign(serve):
    console = await serve(room(agent("alice")), allowed_hosts=["Lab.example"])
    for headers in [
        {"Host": "localhost:1", "Origin": "http://localhost:1"},
        {"Host": "lab.example", "Origin": "https://lab.example"},
        {"Origin": "https://lab.example"},
    ]:
        assert await statuses(console, console.bearer | headers) == OPEN


async def test_the_page_has_a_strict_policy_and_its_open_files_hold_no_token(console):
    for path in ["/", "/static/console.js", "/static/widget.js", "/health"]:
        async with console.http.get(path) as response:
            policy, text = response.headers["Content-Security-Policy"], await response.text()
        assert response.status == (200 if "static" in path else 401)
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "*" not in policy
        assert response.headers["Referrer-Policy"] == "no-referrer"
        assert "Access-Control-Allow-Origin" not in response.headers
        assert console.web.token not in text


async def test_open_gives_the_browser_a_link_that_works_once(console, monkeypatch):
    links = []
    monkeypatch.setattr(webbrowser, "open", lambda link: links.append(link) or True)
    console.web.open()
    [link] = links
    assert console.web.token not in link
    query = urlsplit(link).query
    assert (await console.request("GET", f"/health?{query}", headers={}))[0] == 401
    async with console.http.get(f"/?{query}") as first, console.http.get(f"/?{query}") as second:
        assert (first.status, str(first.url), second.status) == (200, console.web.url, 401)


async def test_the_token_reaches_no_log_repr_or_transcript(serve, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    console = await serve(room(agent("alice")))
    token = console.web.token
    await statuses(console, console.bearer, f"?token={token}")
    await statuses(console, {"Origin": "null"}, f"?token={token}")
    console.env.predict(f"Look at {console.web.url}")

    assert "GET /health" in caplog.text and "GET /ws" in caplog.text
    assert token not in caplog.text + repr(console.web) + str(console.env.events) + str(capsys.readouterr())


async def test_a_body_past_the_limit_is_refused_before_it_is_sent(console):
    reader, writer = await asyncio.open_connection(console.web.host, console.web.port)
    writer.write(
        f"POST /instruction?token={console.web.token} HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Length: {LARGEST_MESSAGE + 1}\r\n\r\n".encode()
    )
    answer = await reader.readuntil(b"}")
    writer.close()
    assert answer.startswith(b"HTTP/1.1 413") and b"16 MiB" in answer


async def test_a_body_of_unstated_length_is_held_to_the_same_limit(console):
    for size, expected in [(LARGEST_MESSAGE, 200), (LARGEST_MESSAGE + 1, 413)]:
        body = io.BytesIO(json.dumps(GO).encode().ljust(size))
        assert (await console.request("POST", "/instruction", data=body, chunked=True))[0] == expected
    assert len(console.env.history()) == 1


@pytest.mark.parametrize("path", ["/ws", "/view"])
async def test_a_socket_message_past_the_limit_closes_that_socket(console, path):
    socket = await console.socket(path)
    # Only a frame's header, which declares the size: final text, masked, with a 64-bit length.
    socket.connection.transport.write(b"\x81\xff" + (LARGEST_MESSAGE + 1).to_bytes(8) + bytes(4))
    with pytest.raises(ConnectionClosed) as closed:
        await socket.next("never")
    assert closed.value.rcvd.code == 1009
    await console.program()


async def test_a_refused_socket_is_told_why(console):
    with pytest.raises(InvalidStatus) as refused:
        await console.socket(additional_headers={})
    assert b"The token is missing or wrong" in refused.value.response.body
