"""Many clients at once, and clients that do not read."""

import asyncio

import pytest
from websockets.exceptions import ConnectionClosedError

from maa_notebook import Limits
from maa_notebook.web import client
from tests.support.team import agent, mails, room

NAMES = [f"agent{number}" for number in range(20)]


def essay(name):
    """So long that twenty overflow the buffers which the system keeps for a socket."""
    return "".join(f"{name}:{number}:{'x' * 10_000} " for number in range(40))


def member(name, neighbour):
    def reply(messages):
        if len(messages) == 1:
            return mails(f"From {name}", neighbour)
        return "" if any(essay(name) == turn["content"] for turn in messages) else essay(name)

    return agent(name, reply, delay=0.02)


async def deaf(console, path="/ws"):
    socket = await console.socket(path)
    await socket.send("hello", view="deaf")
    socket.connection.transport.pause_reading()
    return socket


async def test_nineteen_clients_miss_nothing_of_twenty_agents_while_one_never_reads(serve):
    env = room(*map(member, NAMES, NAMES[1:] + NAMES[:1]), limits=Limits(llm_calls=None))
    console = await serve(env)
    await deaf(console)
    readers = [await console.program() for _ in range(19)]

    async def run():
        env.predict("Write")
        assert (await env.settle()).reason == "idle"
        env.pause()
        env.predict("The end")

    def is_last(update):
        return update["message"]["content"] == "The end"

    await asyncio.gather(run(), *(reader.next("message", is_last) for reader in readers))
    for reader in readers:
        assert [update["message"]["content"] for update in reader.all("message")] == [
            message.content for message in env.history()
        ]
        assert all(reader.text(name) == essay(name) for name in NAMES)
        assert {end["agent"] for end in reader.all("turn_end")} == set(NAMES)
    assert len(env.history()) == 22


@pytest.mark.parametrize("path", ["/ws", "/view"])
async def test_a_client_that_falls_too_far_behind_is_cut_off_and_can_catch_up(serve, monkeypatch, path):
    monkeypatch.setattr(client, "LONGEST_BACKLOG", 3_000_000)
    console = await serve(room(agent("alice")))
    behind, reader = await deaf(console, path), await console.program()
    for _ in range(20):
        console.env.predict("x" * 900_000)
        await reader.next("turn_end")

    behind.connection.transport.resume_reading()
    with pytest.raises(ConnectionClosedError):
        await behind.next("never")
    assert len((await console.program()).heard[0]["messages"]) == 20


async def test_stop_does_not_wait_for_a_client_that_never_reads(serve, caplog):
    console = await serve(room(agent("alice"), paused=True))
    for _ in range(10):
        console.env.predict("x" * 900_000)
    await deaf(console)
    _, half_a_request = await asyncio.open_connection(console.web.host, console.web.port)
    half_a_request.write(
        f"POST /instruction?token={console.web.token} HTTP/1.1\r\nHost: localhost\r\n"
        "Content-Length: 9\r\n\r\n{".encode()
    )
    await console.request("GET", "/health")
    await console.web.stop()
    half_a_request.close()
    assert "stopped" in repr(console.web)
    assert caplog.text == ""
