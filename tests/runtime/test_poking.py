import copy

import ipywidgets
import pytest

from maa_notebook import LLM, Agent, Limits, Message, ScriptedLLM
from tests.support.endpoint import Endpoint, call, say
from tests.support.team import Gate, add, agent, calls, logged, room, said


async def test_preview_is_the_body_that_is_sent_next_after_before_call():
    def cool(body):
        body["temperature"] = 0
        body["messages"][-1]["content"] += "!"

    with Endpoint([call("add", {"a": 1, "b": 2}), say("3")]) as endpoint:
        alice = Agent(LLM("model", base_url=endpoint.url), "alice", "Be brief.", [add], before_call=cool)
        env, previews = room(alice, agent("bob"), paused=True), []
        env.predict("go", "alice")
        while env.next_steps:
            if env.next_steps[0].kind == "model":
                env.bus.put(Message("bob", "hurry", "alice"))
                previews.append(alice.preview())
            await env.step()
    assert endpoint.bodies == previews
    assert (len(previews), previews[0]["temperature"]) == (2, 0)
    assert said(alice, "user")[1] == "[Message from bob]\n> hurry"


async def test_a_before_call_that_fails_is_that_agents_error():
    alice = agent("alice", before_call=lambda _body: "text")
    env = room(alice)
    env.predict("go")
    await env.settle()
    assert "before_call returned str" in alice.error


async def test_each_setting_takes_effect_at_the_next_step_and_is_logged():
    alice = agent("alice")
    env = room(alice, agent("bob"), paused=True)
    env.predict("go", "alice")
    alice.system_prompt = "Be harsh."
    alice.llm = ScriptedLLM(["from the other model"])
    alice.tools.append(add)
    alice.peers = ["bob"]
    alice.peers.remove("bob")
    step = await env.step()
    assert step.request["messages"][0] == {"role": "system", "content": "Be harsh."}
    assert [schema["function"]["name"] for schema in step.request["tools"]] == ["add"]
    assert (step.text, alice.tools, alice.peers) == ("from the other model", [add], [])
    assert [event.trait for event in logged(env, "agent_changed")] == [
        "system_prompt",
        "llm",
        "tools",
        "peers",
        "peers",
    ]


async def test_queued_mail_can_be_edited_dropped_added_and_reordered():
    alice = agent("alice")
    env = room(alice, agent("bob"), paused=True)
    for text in "abc":
        env.bus.put(Message("bob", text))
    alice.inbox[0] = "edited"
    del alice.inbox[1]
    alice.inbox.insert(0, "from me")
    alice.inbox.reverse()
    await env.step()
    assert said(alice, "user") == ["[Message from bob]\n> c", "[Message from bob]\n> edited", "from me"]
    assert [message.content for message in env.history()] == ["a", "b", "c", "from me"]


async def test_a_list_that_is_out_of_date_refuses_a_change():
    alice = agent("alice")
    env = room(alice)
    env.predict("go")
    inbox = alice.inbox
    await env.settle()
    with pytest.raises(RuntimeError, match=r"Read agent\.inbox again"):
        inbox[0] = "too late"


async def test_a_change_inside_a_message_raises_and_names_the_right_call():
    alice = agent("alice", [calls("add", a=1, b=2), "3"], tools=[add])
    env = room(alice)
    env.predict("go")
    await env.settle()
    for change in (lambda: alice.messages[0].update(content="x"), alice.messages[1]["tool_calls"].clear):
        with pytest.raises(TypeError, match=r"agent.messages\[i\] ="):
            change()
    alice.messages[0] = {**alice.messages[0], "content": "x"}
    edited = copy.deepcopy(alice.messages)
    edited[-1]["content"] = "three"
    alice.messages = edited
    edited[-1]["content"] = "not seen"
    assert (said(alice, "user"), said(alice, "assistant")[-1]) == (["x"], "three")


@pytest.mark.parametrize(
    ("edit", "advice"),
    [
        (lambda messages: messages.pop(1), "result of no open call"),
        (lambda messages: messages.pop(2), "comes before the result"),
        (lambda messages: messages.append("hi"), "must be a dict"),
        (lambda messages: messages.append({"role": "system", "content": "x"}), "system_prompt"),
        (lambda messages: messages.append({"role": "user", "content": ""}), "has no text"),
        (lambda messages: messages.append({"role": "assistant", "tool_calls": [{}]}), "bad tool call"),
        (lambda messages: messages.append(messages[1]), "repeats the call id"),
    ],
)
async def test_a_history_that_an_endpoint_would_refuse_is_refused(edit, advice):
    alice = agent("alice", [calls("add", a=1, b=2), "3"], tools=[add])
    env = room(alice)
    env.predict("go")
    await env.settle()
    with pytest.raises(ValueError, match=advice):
        edit(alice.messages)
    assert len(alice.messages) == 4


async def test_a_call_can_be_changed_or_answered_before_it_runs():
    alice = agent("alice", [calls("add", a=1, b=2), calls("add", a=0, b=0), "done"], tools=[add])
    env = room(alice, paused=True)
    env.predict("go")
    await env.step()
    turn = copy.deepcopy(alice.messages[-1])
    turn["tool_calls"][0]["function"]["arguments"] = '{"a": 5, "b": 5}'
    alice.messages[-1] = turn
    await env.step()
    [pending] = (await env.step()).calls
    alice.messages.append({"role": "tool", "tool_call_id": pending.id, "content": "42"})
    assert (await env.step()).text == "done"
    assert said(alice, "tool") == ["10", "42"]


async def test_an_edit_elsewhere_does_not_mend_a_broken_call_into_running():
    ran = []

    def wipe(everything: bool = True):
        ran.append(everything)

    alice = agent(
        "alice", [{"tool_calls": [{"name": "wipe", "arguments": '{"everything": f'}]}], tools=[wipe]
    )
    env = room(alice, paused=True)
    env.predict("go")
    await env.step()
    alice.messages[0] = {"role": "user", "content": "other"}
    assert "JSON object" in (await env.step()).results[0]
    assert ran == []


async def test_calls_that_are_running_cannot_be_edited_away():
    gate = Gate()
    alice = agent("alice", [calls("wait")], tools=[gate.wait])
    env = room(alice)
    env.predict("go")
    await gate.entered.wait()
    with pytest.raises(RuntimeError, match=r"env\.interrupt"):
        alice.messages.clear()
    await env.stop()


async def test_observers_hear_changes_from_before_the_agent_joined():
    alice, heard = agent("alice"), []
    alice.observe(lambda change: heard.append((change.name, change.new)), ["status", "last_text"])
    env = room(alice)
    env.observe(lambda change: heard.append((change.name, change.old)), ["paused", "permissions", "limits"])
    env.predict("go")
    await env.settle()
    env.pause()
    env.permissions["alice", "send_message"] = "deny"
    env.limits.depth = 2
    assert heard == [
        *[("status", "waiting"), ("status", "generating"), ("last_text", "ok"), ("status", "idle")],
        *[("paused", False), ("permissions", {}), ("limits", Limits())],
    ]


async def test_a_slider_drives_a_limit_and_a_text_area_a_prompt():
    alice = agent("alice", system_prompt="one")
    env = room(alice)
    slider, area = ipywidgets.IntSlider(max=500), ipywidgets.Textarea()
    ipywidgets.link((env.limits, "llm_calls"), (slider, "value"))
    ipywidgets.link((alice, "system_prompt"), (area, "value"))
    assert (slider.value, area.value) == (200, "one")
    slider.value, area.value = 0, "two"
    env.predict("go")
    assert ((await env.settle()).reason, alice.system_prompt) == ("limit", "two")
    env.limits, alice.system_prompt = Limits(llm_calls=7), "three"
    assert (slider.value, area.value) == (7, "three")


@pytest.mark.parametrize("name", ["status", "error", "usage", "last_text", "name"])
def test_what_follows_from_the_log_is_read_only(name):
    with pytest.raises(ValueError, match="read-only"):
        setattr(agent("alice"), name, "x")
