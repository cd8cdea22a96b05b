"""Tools that wait for a person."""

import re

import pytest
from playwright.sync_api import expect

from .views import second_view

ASKING = 'add("alice", publisher, tools=[publish]); env.predict("Autumn")'


@pytest.mark.parametrize("wait", ["await env.settle()", "env.settle_sync()"])
def test_a_prompt_is_answered_while_a_cell_waits_under_run_all(run, wait):
    notebook = run(ASKING, f"print('waiting')\n{wait}", "print(published)")
    expect(notebook.output(1)).to_contain_text("waiting")
    notebook.button("Allow").click()

    expect(notebook.output(2)).to_contain_text("['Autumn']")
    card = notebook.pane("alice").locator(".maa-tool")
    expect(card).to_contain_text("Printedprinting Autumn")
    expect(card).to_contain_text("Resultpublished Autumn")
    expect(notebook.output(1)).not_to_contain_text("printing")


def test_a_second_view_and_a_reload_show_the_transcript_and_the_prompt(in_widget):
    notebook = in_widget(ASKING, "display(env.widget())", "await env.settle()")
    views = notebook.page.locator(".maa-root[data-live]")
    expect(views.get_by_role("group", name="Run publish?")).to_have_count(2)

    notebook.reload()
    expect(views.locator(".maa-mail")).to_have_text(["InstructionAutumn"] * 2)
    views.last.get_by_role("button", name="Allow", exact=True).click()
    expect(views.first).to_contain_text("The tool said: published Autumn")
    expect(views.get_by_role("group", name="Run publish?")).to_have_count(0)


def test_edited_arguments_survive_a_refusal_and_a_reason_reaches_the_model(run):
    notebook = run(ASKING)
    alice = notebook.pane("alice")
    notebook.button("Edit as JSON").click()
    arguments = alice.get_by_role("textbox", name="Arguments")
    arguments.fill('{"title": "Winter"')
    notebook.button("Allow").click()
    expect(notebook.widget.get_by_role("alert")).to_contain_text("Not answered.")
    expect(arguments).to_have_value('{"title": "Winter"')

    arguments.fill('{"title": "Winter"}')
    notebook.button("Allow").click()
    expect(alice).to_contain_text("published Winter")
    expect(notebook.widget.get_by_role("alert")).to_have_count(0)

    notebook.instruct("Spring")
    alice.get_by_role("textbox", name="Reason").fill("Too early")
    notebook.button("Deny").click()
    expect(alice.locator(".maa-reply").last).to_contain_text("Too early")
    assert notebook.execute("print(published)") == "['Winter']"


def test_answers_for_all_and_the_permissions_dialog_change_what_runs(run):
    notebook = run('for name in ["alice", "bob"]: add(name, publisher, tools=[publish])')
    notebook.instruct("First")
    expect(notebook.button("2 to approve")).to_be_visible()
    notebook.button("Deny all").click()
    expect(notebook.widget.locator(".maa-tool[data-status=denied]")).to_have_count(2)

    notebook.instruct("Second", "alice")
    notebook.button("Always allow").click()
    notebook.button("Permissions").click()
    dialog = notebook.widget.get_by_role("dialog", name="Permissions")
    expect(dialog.get_by_label("publish for alice")).to_have_value("allow")
    notebook.button("Apply to all agents").click()
    expect(dialog.get_by_label("publish for All agents")).to_have_value("allow")
    notebook.page.keyboard.press("Escape")
    expect(notebook.button("Permissions")).to_be_focused()

    notebook.instruct("Third", "bob")
    expect(notebook.pane("bob")).to_contain_text("published Third")
    expected = "{('*', 'publish'): 'allow'} ['Second', 'Third']"
    assert notebook.execute("print(dict(env.permissions), published)") == expected


THREE_CALLS = """
    three = {"tool_calls": [call("publish", title=title)["tool_calls"][0] for title in "ABC"]}
    add("alice", [three, "All done."], tools=[publish])
    env.predict("Go")
"""


def test_always_allow_runs_nothing_against_its_card(run_anywhere):
    front = run_anywhere(THREE_CALLS)
    cards = front.widget.get_by_role("group", name="Run publish?")
    cards.nth(1).get_by_role("textbox", name="title").fill("B2")
    cards.nth(2).get_by_role("textbox", name="Reason").fill("Not C")
    front.button("Always allow").first.click()
    expect(cards).to_contain_text(["needs its own answer"] * 2)
    expect(cards).to_have_count(2)

    front.button("Allow all").click()
    expect(cards).to_have_count(1)
    cards.get_by_role("textbox", name="Reason").press("Enter")
    expect(front.pane("alice")).to_contain_text("All done.")
    expect(front.pane("alice").locator(".maa-tool[data-status=denied]")).to_contain_text("Not C")
    assert front.execute("print(published)") == "['A', 'B2']"


def test_two_views_show_one_card_and_the_policy_menu_leaves_an_edited_call(run):
    front = run(ASKING)
    other = second_view(front)
    title = front.widget.get_by_role("textbox", name="title")
    title.press("Home")
    title.press_sequentially("Late ", delay=30)  # Python's copy of each key comes between the next ones.
    expect(other.get_by_role("textbox", name="title")).to_have_value("Late Autumn")

    other.get_by_role("button", name="Permissions").click()
    other.get_by_role("combobox", name="When no rule matches").select_option("allow")
    other.get_by_role("button", name="Close").click()
    expect(other).to_contain_text("needs its own answer")
    other.get_by_role("button", name="Allow", exact=True).click()
    expect(front.pane("alice")).to_contain_text("published Late Autumn")
    assert front.execute("print(published)") == "['Late Autumn']"


def test_no_key_in_the_permissions_dialog_runs_a_call_or_removes_another_rule(run_anywhere):
    front = run_anywhere(f"""
        add("bob", publisher, tools=[publish]); env.permissions["bob", "publish"] = "deny"
        {ASKING}
    """)
    expect(front.button("Allow")).to_be_visible()
    front.button("Permissions").click()
    dialog, keyboard = front.widget.get_by_role("dialog"), front.page.keyboard
    for name, stray_key in [("When no rule matches", "a"), ("publish for alice", "ArrowUp")]:
        dialog.get_by_role("combobox", name=name).press(stray_key)
        expect(front.button("Apply")).to_be_visible()
        keyboard.press("ArrowDown")
        expect(front.button("Apply")).to_be_hidden()
    keyboard.press("ArrowDown")
    expect(front.pane("alice").locator(".maa-tool")).to_have_attribute("data-status", "denied")

    everyone = dialog.get_by_role("combobox", name="publish for All agents")
    everyone.press("ArrowUp")
    everyone.press("Enter")
    expect(dialog.get_by_role("combobox", name="publish for bob")).to_contain_text("Allow, as for all")
    rules = "print([env.permissions[name, 'publish'] for name in ('*', 'alice', 'bob')], published)"
    assert front.execute(rules) == "['allow', 'deny', 'deny'] []"


WRITER = r'''
    @tool(require_confirmation=True)
    def write(code: str, serial: int, overwrite: bool) -> str:
        """Write a file."""
        published.append((code, serial, overwrite))
        return "written"

    for name in ["ann", "ben", "cyd", "dee"]:
        add(name, [])
    add("eve", [call("write", code="x = 1\n" * 40, serial=2**64 + 1, overwrite=True), "Done."], tools=[write])
    env.predict("Go", "eve")
'''


@pytest.mark.parametrize("width", [1400, 700])
def test_in_a_grid_of_five_the_buttons_and_a_flag_after_long_code_are_in_sight(run, width):
    front = run(WRITER, size=(width, 760))
    front.widget.evaluate("root => root.scrollIntoView()")
    field = front.pane("eve").get_by_role
    for control in (front.button("Allow"), front.button("Always deny"), field("textbox", name="overwrite")):
        expect(control).to_be_in_viewport(ratio=0.95)
    expect(field("textbox", name="code")).to_have_value("x = 1\n" * 40)
    expect(field("textbox", name="serial")).to_have_value(str(2**64 + 1))

    field("textbox", name="code").fill("y = 2")
    field("textbox", name="code").press("Enter")
    front.button("Allow").click()
    expect(front.pane("eve")).to_contain_text("Done.")
    assert front.execute("print(published)") == str([("y = 2\n", 2**64 + 1, True)])


def test_a_card_says_when_its_buttons_cover_some_of_it(in_console):
    console = in_console(WRITER, size=(1200, 540))
    more = console.pane("eve").get_by_text("More below")
    expect(more).to_be_in_viewport()
    console.pane("eve").locator(".maa-dock").evaluate("dock => dock.scrollTo(0, dock.scrollHeight)")
    expect(more).to_be_hidden()


# One address that leads to whichever console is `web` now, as a script's does across its restarts.
RELAY = """
import asyncio, contextlib

async def pipe(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        while data := await reader.read(2**16):
            writer.write(data)

async def relay(from_page, to_page):
    from_console, to_console = await asyncio.open_connection(web.host, web.port)
    await asyncio.gather(pipe(from_page, to_console), pipe(from_console, to_page))

server = await asyncio.start_server(relay, "127.0.0.1", 0)
print(web.url.replace(web.base_url, "http://%s:%d" % server.sockets[0].getsockname()))
"""
RESTART = """
@tool(require_confirmation=True)
def erase(title: str) -> str:
    "Erase a piece."
    return f"erased {title}"

env = MultiAgentEnvironment()
add("alice", [{call}, "Done."], tools=[erase, publish])
env.on_confirm(lambda confirmation: None)
env.predict("Go on")
started = MultiAgentWeb(env, port=0, token=web.token)
await started.start()
old, web = web, started
await old.stop()
"""


def test_after_a_restart_an_edit_does_not_land_on_another_tools_card(in_console):
    console = in_console(ASKING)
    console.page.goto(console.execute(RELAY))
    console.widget.get_by_role("textbox", name="title").fill("Winter")
    old_id = console.execute("print(env.confirmations[0].id)")
    console.execute(RESTART.replace("{call}", 'call("erase", title="Draft")'))
    card = console.widget.get_by_role("group", name="Run erase?")
    expect(card.get_by_role("textbox", name="title")).to_have_value("Draft")
    assert console.execute("print(env.confirmations[0].id)") == old_id
    console.button("Allow").click()
    expect(console.pane("alice")).to_contain_text("erased Draft")


def test_after_a_restart_the_same_call_gets_its_edit_back(in_console):
    console = in_console(ASKING)
    console.page.goto(console.execute(RELAY))
    console.widget.get_by_role("textbox", name="title").fill("Winter")
    console.execute(RESTART.replace("{call}", 'call("publish", title="Autumn")'))
    expect(console.pane("alice")).to_contain_text("Go on")
    console.button("Allow").click()
    expect(console.pane("alice")).to_contain_text("published Winter")


def test_the_time_left_shows_and_a_card_that_is_being_edited_does_not_time_out(run):
    front = run(THREE_CALLS)
    cards = front.widget.get_by_role("group", name="Run publish?")
    expect(cards.first.get_by_role("timer")).to_have_text(re.compile(r"4:\d\d left"))
    cards.first.get_by_role("textbox", name="title").fill("A2")
    expect(cards.first.get_by_role("timer")).to_have_text("clock stopped")
    front.execute("env.confirm_timeout = 0.01")
    expect(cards).to_have_count(1)
    front.button("Allow").click()
    expect(front.pane("alice")).to_contain_text("All done.")
    assert front.execute("print(published)") == "['A2']"
