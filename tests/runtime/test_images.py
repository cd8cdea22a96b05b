import base64
import io
import re

import PIL.Image
import pytest
from matplotlib.figure import Figure

from maa_notebook import LLM, Agent, BaseAgent, ScriptedLLM
from tests.support.endpoint import Endpoint, assert_strict, say
from tests.support.team import agent, batch, calls, room, said
from tests.support.view import View


def picture(kind="PNG", colour="red", mode="RGB"):
    out = io.BytesIO()
    PIL.Image.new(mode, (4, 3), colour).save(out, kind)
    return out.getvalue()


def urls(messages):
    parts = (part for turn in messages if isinstance(turn["content"], list) for part in turn["content"])
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


def test_attachments_take_paths_bytes_pil_images_and_figures(tmp_path):
    (path := tmp_path / "photo.txt").write_bytes(picture("JPEG"))
    figure = Figure()
    axes = figure.subplots()
    given = [
        path,
        str(path),
        picture("GIF"),
        picture("WEBP"),
        PIL.Image.open(path),
        PIL.Image.new("CMYK", (4, 3)),
    ]
    message = room(agent("alice")).predict("look", attachments=[*given, figure, axes])
    formats = [PIL.Image.open(io.BytesIO(image.data)).format for image in message.attachments]
    assert formats == ["JPEG", "JPEG", "GIF", "WEBP", "JPEG", "PNG", "PNG", "PNG"]
    assert [image.url.partition(";")[0] for image in message.attachments] == [
        f"data:image/{f.lower()}" for f in formats
    ]
    assert repr(message) == "<Message user → everyone: 'look' with 8 images>"


@pytest.mark.parametrize(
    ("attachments", "problem"),
    [
        ([b"<svg/>"], "not a PNG, JPEG, GIF or WebP"),
        (["missing.png"], "no such file"),
        (["x" * 5000], "Cannot attach"),
        ([3], "a path, bytes, a PIL image or a matplotlib figure"),
        ([picture() + bytes(20_000_000)], "limit is 20,000,000"),
        ([picture()] * 21, "limit is 20"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_type_or_size_is_refused(attachments, problem):
    env = room(agent("alice"))
    with pytest.raises((ValueError, TypeError), match=problem):
        env.predict("look", attachments=attachments)
    assert env.history() == []


async def test_an_image_reaches_the_endpoint_and_is_stored_once():
    with Endpoint([say("red")]) as endpoint:
        team = [Agent(LLM("model", base_url=endpoint.url), name) for name in "ab"]
        env = room(*team)
        for _ in range(2):
            env.predict("", attachments=picture())
            await env.settle()
    assert urls(endpoint.bodies[0]["messages"]) == [
        f"data:image/png;base64,{base64.b64encode(picture()).decode()}"
    ]
    held = [url for member in team for url in urls(member.messages)]
    assert (len(held), len(set(map(id, held)))) == (4, 1)


async def test_a_tool_returns_an_image_and_the_agent_passes_it_on():
    def plot():
        return ["A plot.", PIL.Image.new("RGB", (4, 3))]

    def reply(messages):
        if len(messages) == 1:
            return batch(calls("plot"), calls("send_message", content="x", attachments=["img-0"]))
        if isinstance(messages[-1]["content"], list):
            name = re.search(r"img-\w+", messages[-1]["content"][0]["text"])[0]
            return calls("send_message", content="see", recipient="bob", attachments=[name])
        return "done"

    alice, bob = agent("alice", reply, tools=[plot]), agent("bob")
    env = room(alice, bob, paused=True)
    env.predict("go", "alice")
    assert "attachments" not in str((await env.step()).request["tools"])
    await env.step()
    preview = alice.preview()
    assert (await env.step()).request == preview
    assert_strict(preview)
    assert "attachments" in preview["tools"][0]["function"]["parameters"]["properties"]
    env.resume()
    await env.settle()
    assert said(alice, "tool")[0].startswith("A plot.\n[Image img-")
    assert "no image 'img-0'" in said(alice, "tool")[1]
    assert urls(bob.messages) == urls(alice.messages) != []


async def test_a_specialist_asks_about_an_image():
    looker = BaseAgent("looker", ScriptedLLM(lambda messages: f"{len(urls(messages))} image"))
    _env = room(looker)
    assert await looker.ask("How many?", attachments=[picture()]) == "1 image"


async def test_a_view_sends_an_image_and_fetches_it_by_id():
    env = room(agent("alice"))
    view = View(env)
    view.send("hello")
    view.send("instruct", content="", agent=None, attachments=[base64.b64encode(picture()).decode()])
    await env.settle()
    view.fresh_snapshot()
    view.send("get_image", id=view.messages[0]["attachments"][0])
    view.presenter.close()
    assert [view.last("image")["url"]] == urls(env.agents["alice"].messages)


async def test_an_estimate_of_tokens_does_not_count_an_images_bytes():
    alice = agent("alice")
    env = room(alice)
    env.predict("look", attachments=picture() + bytes(1_000_000))
    await env.settle()
    assert 1000 < alice.usage.prompt_tokens < 1200
