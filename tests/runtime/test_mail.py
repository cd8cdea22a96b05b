import asyncio
import threading

import pytest

from maa_notebook import Message
from tests.support.team import Gate, agent, batch, calls, mails, room, said


async def test_an_instruction_leads_to_mail_and_an_answer():
    alice = agent("alice", [mails("review this", "bob"), "asked", "thanks"])
    bob = agent("bob", [mails("fine", "alice"), "answered"], delay=0.001)
    env = room(alice, bob)
    env.predict("write", main_agent="alice")
    assert (await env.settle()).reason == "idle"
    assert [(m.id, m.sender, m.recipient, m.parent, m.depth) for m in env.history()] == [
        (1, "user", "alice", None, 0),
        (2, "alice", "bob", 1, 1),
        (3, "bob", "alice", 2, 2),
    ]
    assert said(bob, "user") == ["[Message from alice]\n> review this"]
    assert (alice.last_text, bob.last_text) == ("thanks", "answered")
    assert env.history(limit=1) == env.history()[-1:]
    assert env.history(limit=0) == []


async def test_a_broadcast_reaches_the_peers_but_not_the_sender():
    team = [
        agent("alice", [mails("hi"), "done"], peers=["alice", "bob", "absent"]),
        agent("bob"),
        agent("carol"),
    ]
    env = room(*team)
    env.predict("go", "alice")
    await env.settle()
    assert [len(said(member, "user")) for member in team] == [1, 1, 0]


@pytest.mark.parametrize("recipient", ["carol", "nobody", "alice", "", "user"])
async def test_a_recipient_out_of_reach_gives_the_model_the_right_names(recipient):
    alice = agent("alice", [mails("hi", recipient), "oh"], peers=["bob"])
    env = room(alice, agent("bob"), agent("carol"))
    env.predict("go", "alice")
    await env.settle()
    assert "The recipients are: bob." in said(alice, "tool")[0]
    assert len(env.history()) == 1


async def test_a_broadcast_that_nobody_would_get_is_an_error():
    alice = agent("alice", [mails("hi"), "oh"])
    env = room(alice)
    env.predict("go")
    await env.settle()
    assert "no agent that you can write to" in said(alice, "tool")[0]


def test_the_tool_lists_whom_the_agent_can_reach_now():
    alice = agent("alice")
    env = room(alice, agent("bob"))

    def reach():
        function = alice.preview()["tools"][0]["function"]
        names = function["parameters"]["properties"]["recipient"]["enum"]
        assert f"You can write to: {', '.join(names)}." in function["description"]
        return names

    env.add_agent(agent("小明"))
    assert reach() == ["bob", "小明"]
    env.remove_agent("bob")
    assert reach() == ["小明"]
    env.add_agent(agent("dave"))
    alice.peers = ["dave"]
    assert reach() == ["dave"]


async def test_mail_in_the_middle_of_a_turn_enters_after_the_results_and_all_at_once():
    gate = Gate()
    alice = agent("alice", [batch(calls("wait"), calls("wait")), "done"], tools=[gate.wait])
    env = room(alice)
    env.predict("go")
    await gate.entered.wait()
    env.predict("one")
    env.bus.put(Message("outsider", "two"))
    gate.opened.set()
    await env.settle()
    roles = [turn["role"] for turn in alice.messages]
    assert roles == ["user", "assistant", "tool", "tool", "user", "user", "assistant"]


async def test_agents_join_and_leave_while_it_runs():
    gate = Gate()
    alice = agent("alice", [calls("wait"), mails("welcome", "مريم"), "done"], tools=[gate.wait])
    bob = agent("bob", [calls("wait")], tools=[Gate().wait])
    env = room(alice, bob)
    env.predict("go")
    await gate.entered.wait()
    env.predict("unread", "bob")
    assert env.remove_agent("bob") is bob
    newcomer = env.add_agent(agent("x"), name="مريم")
    gate.opened.set()
    await env.settle()
    assert env.agent_names == ["alice", "مريم"]
    assert said(newcomer, "user") == ["[Message from alice]\n> welcome"]
    assert [message.content for message in bob.inbox] == ["unread"]


async def test_a_removed_agent_goes_on_in_another_environment():
    bob = agent("bob")
    first, second = room(bob), room()
    first.predict("one")
    await first.settle()
    first.pause()
    first.predict("two")
    with pytest.raises(ValueError, match="already in an environment"):
        second.add_agent(bob)
    second.add_agent(first.remove_agent("bob"))
    await second.settle()
    assert said(bob, "user") == ["one", "two"]


def test_predict_fills_the_inbox_with_no_loop_at_all():
    alice = agent("alice")
    env = room(alice)
    message = env.predict("go")
    assert (alice.inbox, alice.status) == ([message], "waiting")


async def test_a_topic_enters_only_the_inboxes_that_list_it():
    listener, other = agent("listener", topics=["news"]), agent("other")
    env, heard = room(listener, other), []
    unsubscribe = env.bus.subscribe("other", "news", heard.append)
    news = env.bus.put(Message("wire", "", topic="news", payload={"a": 1}))
    env.bus.put(Message("other", "my own", topic="news"))
    unsubscribe()
    env.bus.put(Message("wire", "late", topic="news"))
    assert heard == [news]
    assert other.inbox == []
    assert len(env.bus.get_messages("listener")) == 3
    assert listener.inbox == []


async def test_threads_lose_no_mail_and_keep_their_order():
    alice = agent("alice")
    env = room(alice)
    await env.start()

    def publish(sender):
        for number in range(200):
            env.bus.put(Message(sender, str(number)))

    threads = [threading.Thread(target=publish, args=(f"t{n}",)) for n in range(8)]
    env.limits.llm_calls = None
    for thread in threads:
        thread.start()
    await asyncio.gather(*(asyncio.to_thread(thread.join) for thread in threads))
    await env.settle()
    for n in range(8):
        assert [text.split()[-1] for text in said(alice, "user") if f"t{n}]" in text] == list(
            map(str, range(200))
        )


async def test_a_listener_that_raises_is_logged_and_breaks_nothing(caplog):
    env, heard = room(agent("alice", ["one two"])), []
    env.bus.add_listener(lambda _message: 1 / 0)
    env.on("chunk", lambda _chunk: 1 / 0)
    env.on("chunk", lambda chunk: heard.append(chunk.text))
    env.predict("go")
    assert (await env.settle()).reason == "idle"
    assert heard == ["one ", "two"]
    assert "ZeroDivisionError" in caplog.text
    assert "chunk" not in {event.type for event in env.events}


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda env: env.predict("go", "alicia"), "Did you mean 'alice'"),
        (lambda env: env.predict("go", agent="alice"), "Did you mean 'main_agent'"),
        (lambda env: env.predict("  "), "empty"),
        (lambda env: env.add_agent(agent("alice")), "already an agent named 'alice'"),
        (lambda env: env.add_agent("bob"), "takes an Agent"),
        (lambda env: env.remove_agent("bob"), "The agents are: alice"),
        (lambda env: env.agents["Alice"], "Did you mean 'alice'"),
        (lambda env: env.interrupt("bob"), "no agent 'bob'"),
        (lambda env: env.on("chunks", print), "Did you mean 'chunk'"),
        (lambda env: env.setle, "Did you mean 'settle'"),
        (lambda env: setattr(env, "pausd", True), "Did you mean 'paused'"),
        (lambda env: setattr(env.limits, "llm_call", 3), "Did you mean 'llm_calls'"),
        (lambda env: setattr(env.agents["alice"], "system_promt", ""), "Did you mean 'system_prompt'"),
        (lambda env: setattr(env, "tool_confirmation", "yes"), "'ask', 'allow' or 'deny'"),
        (lambda env: env.bus.put("text"), "env.predict"),
        (lambda _env: agent("bob", sytem_prompt=""), "Did you mean 'system_prompt'"),
        (lambda _env: agent("bob", peers="alice"), "list of names"),
        (lambda _env: agent("*"), "reserved"),
        (lambda _env: room().predict("go"), "add_agent"),
        (lambda _env: room(limit=None), "Did you mean 'limits'"),
    ],
)
async def test_a_mistake_gets_its_fix_and_the_environment_works_on(mistake, advice):
    env = room(agent("alice"))
    with pytest.raises((ValueError, TypeError, AttributeError), match=advice):
        mistake(env)
    env.predict("go")
    await env.settle()
    assert env.agents["alice"].last_text == "ok"
