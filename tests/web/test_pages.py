"""The page's own socket."""

from tests.support.team import upcoming


async def test_a_page_gets_the_whole_state_and_then_only_what_changes(console):
    page = await console.page()
    state = page.heard[0]["state"]
    assert (state["name"], state["paused"], state["selected"]) == ("room", False, None)
    console.env.name = "studio"
    changes = (await page.next("state", lambda update: "name" in update["state"]))["state"]
    assert changes["name"] == "studio" and not {"agents", "paused", "permissions"} & changes.keys()


async def test_an_answer_goes_only_to_the_page_that_asked(console):
    first, second = await console.page("first"), await console.page("second")
    await second.send("retry", view="second", agent="nobody")
    await second.next("refusal")
    await second.send("instruct", view="second", content="Go", agent="alice")
    await first.next("frame")
    assert (len(first.all("snapshot")), first.all("refusal")) == (1, [])


async def test_a_forks_commands_and_updates_pass_through(console):
    console.env.fork().name = "what if"
    page = await console.page()
    await page.send("branch", view="page", branch=0, command={"type": "hello", "view": "inner"})
    await page.next("branch", lambda envelope: envelope["update"]["type"] == "snapshot")
    assert page.all("branch")[0]["update"]["state"]["name"] == "what if"


async def test_a_page_that_is_back_still_counts_when_its_old_socket_closes(console):
    old, new = await console.page("same"), await console.page("same")
    await old.connection.close()
    await console.request("GET", "/health")
    asked = upcoming(console.env, "confirmation_asked")
    console.env.predict("Autumn", "alice")
    await asked
    assert (await new.next("frame"))["messages"][0]["content"] == "Autumn"


async def test_a_program_on_the_pages_socket_is_sent_to_its_own(console):
    socket = await console.socket("/view")
    for sent in ['{"type": "instruction", "content": "Go"}', '{"type": "hello", "view": []}']:
        await socket.connection.send(sent)
        assert "Programs use /ws" in (await socket.next("refusal"))["message"]
