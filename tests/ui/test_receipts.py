"""What a view learns from a ping."""

from tests.support.team import agent, room
from tests.support.view import View


def ping(view, *unconfirmed, name="main"):
    view.send("ping", view=name, number=1, unconfirmed=unconfirmed)
    return view.last("pong")


async def test_an_instruction_is_taken_at_most_once_and_never_after_it_was_reported_missing():
    env = room(agent("alice"))
    view = View(env)
    view.send("instruct", id=1, content="twice", agent=None)
    view.send("instruct", id=1, content="twice", agent=None)
    view.send("instruct", id=2, content="refused", agent="nobody")
    pong = ping(view, 1, 2, 3)
    view.send("instruct", id=3, content="late", agent=None)
    view.send("instruct", view="other", id=3, content="another view's", agent=None)
    assert (pong["taken"], pong["missing"]) == ([1], [2, 3])
    assert [message.content for message in env.history()] == ["twice", "another view's"]


async def test_a_pong_shows_a_lost_change_of_state_and_a_view_that_python_has_forgotten():
    env = room(agent("alice"))
    view = View(env)
    view.send("hello")
    before = ping(view)["frame"]
    env.pause()
    await view.until(lambda: view.state["paused"])
    assert ping(view)["frame"] == before + 1
    assert ping(view, name="stranger")["frame"] is None
