"""Watching a team work, and steering it."""

import re

from playwright.sync_api import expect

from tests.support.endpoint import Endpoint, refuse, say

TWO_AGENTS = """
    ask = {"reasoning": "Bob knows.", **call("send_message", content="Is it **good**?", recipient="bob")}
    add("alice", [ask, "I asked."])
    add("bob", ["Yes. <img src=x onerror=alert(1)>"])
"""


def test_an_instruction_streams_through_both_panes(run):
    notebook = run(TWO_AGENTS)
    notebook.instruct("Write a haiku", "alice")

    alice, bob = notebook.pane("alice"), notebook.pane("bob")
    expect(alice.locator(".maa-mail")).to_have_text(["InstructionWrite a haiku", "▶ bobIs it good?"])
    expect(alice.locator(".maa-reasoning")).to_contain_text("Bob knows.")
    expect(alice).to_contain_text("scripted")
    expect(bob.locator(".maa-mail")).to_have_text("◀ aliceIs it good?")
    expect(bob.locator(".maa-reply")).to_have_text("Yes. <img src=x onerror=alert(1)>")


def test_an_interrupt_keeps_the_partial_text_and_interrupt_all_holds_mail(run):
    notebook = run('add("alice", ["word " * 10_000, "word " * 10_000, "Back again."], delay=0.02)')
    alice = notebook.pane("alice")
    notebook.instruct("Talk")
    expect(alice.locator("[aria-busy=true]")).to_contain_text("word word")
    notebook.button("Interrupt alice").click()
    expect(alice.locator(".maa-reply")).to_contain_text("Interrupted")
    shown = alice.locator(".maa-reply .maa-markdown").inner_text()
    assert shown.split() == notebook.execute("print(env.agents['alice'].messages[-1]['content'])").split()

    notebook.instruct("Talk more")
    expect(alice.locator("[aria-busy=true]")).to_contain_text("word word")
    notebook.instruct("And then this")
    notebook.button("Interrupt all").click()
    expect(alice).to_contain_text("on hold")
    notebook.button("Resume").click()
    expect(alice).to_contain_text("Back again.")


def test_a_change_in_a_cell_shows_and_a_click_changes_the_object(run):
    notebook = run('add("alice", [])')
    notebook.execute("add('小明', []); env.pause()")
    expect(notebook.pane("小明")).to_be_visible()

    notebook.button("Resume").click()
    expect(notebook.button("Pause")).to_be_visible()
    notebook.button("Enlarge 小明").click()
    expect(notebook.pane("alice")).to_be_hidden()
    assert notebook.execute("print(env.paused)") == "False"

    notebook.execute("env.remove_agent('小明')")
    expect(notebook.pane("alice")).to_be_visible()


def test_continue_carries_on_from_a_limit(run):
    notebook = run("""
        env.limits.llm_calls = 1
        add("alice", [call("send_message", content="Over to you"), "Done."])
        env.predict("Go")
    """)
    expect(notebook.widget.get_by_role("status")).to_contain_text("limit on model calls")
    expect(notebook.widget).to_contain_text("1 / 1 calls")
    notebook.button("Continue").click()
    expect(notebook.pane("alice")).to_contain_text("Done.")
    expect(notebook.widget.get_by_role("status")).to_be_empty()


def test_retry_repeats_a_failed_call(run):
    notebook = run('add("alice", [RuntimeError("The server fell over."), "Better now."]); env.predict("Go")')
    expect(notebook.pane("alice").get_by_role("alert")).to_contain_text("The server fell over.")
    notebook.button("Retry").click()
    expect(notebook.pane("alice")).to_contain_text("Better now.")
    expect(notebook.button("Retry")).to_be_hidden()


def test_an_endpoints_troubles_show_in_the_pane_and_compact_cures_an_overflow(run):
    overflow = refuse(400, "This model's maximum context length is 8192 tokens.", "context_length_exceeded")
    busy = refuse(429, "Slow down.", headers={"retry-after": "50"})
    replies = [say("A long story", "length"), overflow, say("We spoke."), say("Short again."), busy]
    with Endpoint(replies) as endpoint:
        notebook = run(f"env.add_agent(Agent(llm=LLM('m', base_url='{endpoint.url}'), name='alice'))")
        alice = notebook.pane("alice")
        notebook.instruct("One")
        expect(alice).to_contain_text("Cut off at the length limit")
        expect(alice).not_to_contain_text("scripted")

        notebook.instruct("Two")
        notebook.button("Compact").click()
        expect(alice).to_contain_text("Summary of older turnsWe spoke.")
        expect(alice).to_contain_text("Short again.")

        notebook.instruct("Three")
        expect(alice).to_contain_text(re.compile(r"Trying again in \d+ s.*Slow down"))


def test_the_kernels_stop_button_pauses_the_room_and_the_widget_says_so(run):
    endless = 'add("alice", ["word " * 10_000], delay=0.05); env.predict("Talk")'
    notebook = run(endless, "print('waiting'); env.settle_sync()")
    notice = notebook.widget.get_by_role("status")
    expect(notebook.output(1)).to_contain_text("waiting")
    expect(notebook.pane("alice")).to_contain_text("word " * 20)
    notebook.command("notebook:interrupt-kernel")
    expect(notice).to_contain_text("Paused by the kernel's stop button.")


def test_the_widget_hides_its_saved_transcript_and_has_the_selection_as_a_trait(in_widget):
    notebook = in_widget(TWO_AGENTS)
    expect(notebook.page.locator(".maa-saved")).to_have_count(1)
    expect(notebook.page.locator(".maa-saved")).to_be_hidden()
    notebook.button("Enlarge bob").click()
    expect(notebook.pane("alice")).to_be_hidden()
    assert notebook.execute("print(env.widget().selected)") == "bob"

    notebook.execute("env.widget().selected = 'alice'")
    expect(notebook.pane("bob")).to_be_hidden()
    notebook.button("Back to the grid").click()
    expect(notebook.pane("bob")).to_be_visible()


def test_after_a_restart_an_instruction_is_refused_and_kept(in_widget):
    notebook = in_widget('add("alice", [])')
    notebook.restart_kernel()
    notebook.instruct("Anyone there?")
    expect(notebook.widget.get_by_role("alert")).to_contain_text("The connection to Python is gone.")
    expect(notebook.widget.get_by_role("textbox", name="Message")).to_have_value("Anyone there?")


def test_notebook_7_streams_and_answers_a_prompt(notebook_7, in_widget):
    set_up = 'add("alice", publisher, tools=[publish]); env.predict("Autumn")'
    notebook = in_widget(set_up, "await env.settle(); print(published)", server=notebook_7)
    notebook.button("Allow").click()
    expect(notebook.pane("alice")).to_contain_text("The tool said: published Autumn")
    expect(notebook.output(1)).to_contain_text("['Autumn']")
    expect(notebook.page.locator(".maa-saved")).to_be_hidden()
