"""A kernel that restarts or is busy, and a network that drops traffic."""

import re

from playwright.sync_api import expect

from tests.support import wire
from tests.support.lab import KERNEL

# alice waits for an approval, and bob is in the middle of a long reply.
AT_WORK = """
    add("alice", publisher, tools=[publish]); env.predict("Autumn", "alice")
    add("bob", ["word " * 10_000], delay=0.05); env.predict("Talk", "bob")
"""
UNDER_WAY = re.compile("generating|needs approval|to approve|Live")
INSTRUCTIONS = "print([message.content for message in env.history() if message.role == 'user'])"
START_CELL = f"""code => new Promise(printed => {{
    const cell = {KERNEL}.requestExecute({{ code }});
    cell.onIOPub = ({{ content }}) => content.name === "stdout" && printed();
}})"""


def hold_the_loop(notebook, release):
    """Start a cell that holds up the agents, as a long computation does, until a file exists."""
    wait = f"while not os.path.exists({str(release)!r}): time.sleep(0.05)"
    notebook.page.evaluate(START_CELL, f"import os, time\nprint('holding', flush=True)\n{wait}")


def notice(view):
    return view.widget.get_by_role("status")


def box(view):
    return view.widget.get_by_role("textbox", name="Message", exact=True)


def expect_at_work(view):
    expect(view.button("Allow")).to_be_visible()
    expect(view.pane("bob").locator("[aria-busy=true]")).to_contain_text("word word")


def expect_nothing_under_way(view):
    expect(view.widget).not_to_contain_text(UNDER_WAY)
    expect(view.button("Allow")).to_be_hidden()
    expect(view.pane("bob")).to_contain_text("Cut off here")
    expect(view.widget.locator("[aria-busy=true]")).to_have_count(0)


def test_a_room_whose_kernel_restarted_says_so_unasked(in_notebook):
    notebook = in_notebook(AT_WORK)
    expect_at_work(notebook)
    notebook.restart_kernel()
    expect(notice(notebook)).to_contain_text("The connection to Python is gone.")
    expect_nothing_under_way(notebook)


def test_dropped_traffic_is_noticed_and_the_view_catches_up_and_gives_the_instruction_back(run_anywhere):
    view = run_anywhere(AT_WORK)
    expect_at_work(view)
    with wire.broken(view.page):
        view.instruct("Winter", "alice")
        expect(notice(view)).to_contain_text("Python is not answering.")
        expect_nothing_under_way(view)
        expect(box(view)).to_have_value("Winter")
    expect(notice(view)).to_contain_text("Your instruction did not reach Python.")
    expect_at_work(view)
    view.button("Interrupt bob").click()
    expect(view.pane("bob")).to_contain_text("Interrupted")
    shown = view.pane("bob").locator(".maa-reply .maa-markdown").inner_text()
    assert shown.split() == view.execute("print(env.agents['bob'].messages[-1]['content'])").split()
    view.button("Send").click()
    expect(view.pane("alice")).to_contain_text("Winter")
    expect(view.pane("bob")).not_to_contain_text("Winter")
    assert view.execute(INSTRUCTIONS) == "['Autumn', 'Talk', 'Winter']"


def test_an_instruction_that_was_held_up_arrives_once_and_leaves_the_box(in_widget):
    notebook = in_widget('add("alice", ["Done."])')
    with wire.broken(notebook.page, "holds"):
        notebook.instruct("Winter")
        expect(notice(notebook)).to_contain_text("Python has not confirmed your instruction")
        notebook.button("Send").click()
        expect(notebook.widget.get_by_role("alert")).to_contain_text("not connected")
    expect(notice(notebook)).to_contain_text("Your instruction reached Python after all.")
    expect(box(notebook)).to_have_value("")
    expect(notebook.widget.get_by_role("alert")).to_be_hidden()
    assert notebook.execute(INSTRUCTIONS) == "['Winter']"


def test_a_change_of_state_that_was_lost_is_caught_up_with_in_a_fork_too(run):
    view = run('add("alice", []); env.fork().name = "what if"')
    view.widget.get_by_role("navigation").get_by_role("combobox").select_option(label="what if")
    expect(view.button("Resume")).to_be_visible()
    with wire.broken(view.page, "deafens"):
        view.button("Resume").click()
        expect(notice(view)).to_contain_text("Python is not answering.")
    view.button("Pause").click()
    expect(view.button("Resume")).to_be_visible()


def test_a_busy_kernel_is_not_dead_and_takes_the_instruction_when_the_cell_ends(in_widget, tmp_path):
    release = tmp_path / "release"
    notebook = in_widget('add("alice", ["Done."])')
    hold_the_loop(notebook, release)
    expect(notice(notebook)).to_contain_text("Python is busy with a cell.")
    notebook.instruct("Winter")
    expect(notebook.widget.get_by_text("Waiting for Python…")).to_be_visible()
    expect(notebook.widget).to_contain_text("Live")
    release.touch()
    expect(notebook.pane("alice")).to_contain_text("Done.")
    expect(notice(notebook)).to_be_empty()
    expect(box(notebook)).to_have_value("")
    assert notebook.execute(INSTRUCTIONS) == "['Winter']"


def test_a_console_whose_python_is_busy_takes_the_instruction_once(in_console, tmp_path):
    release = tmp_path / "release"
    console = in_console('add("alice", ["Done."])', "pass")
    hold_the_loop(console.notebook, release)
    console.instruct("Winter")
    expect(notice(console)).to_contain_text("It may be busy")
    release.touch()
    expect(console.pane("alice")).to_contain_text("Done.")
    expect(box(console)).to_have_value("")
    assert console.execute(INSTRUCTIONS) == "['Winter']"
