"""The composer's recipient, each view's own place, repeated clicks, and the figures in the frame."""

from playwright.sync_api import expect

from .views import second_view

# Each instruction to the idle room renews the allowance.
THREE_TURNS = """
    add("alice", lambda messages: "Yes.")
    for _ in range(3):
        env.predict("Go")
        await env.settle()
"""


def test_a_draft_keeps_its_recipient_wherever_the_view_goes(run_anywhere):
    front = run_anywhere("""
        add("alice", publisher, tools=[publish]); add("bob", ["Heard."])
        env.fork()
        env.predict("Autumn", "alice")
    """)
    recipient = front.widget.get_by_role("combobox", name="Recipient")
    front.button("Enlarge bob").click()
    front.widget.get_by_role("textbox", name="Message", exact=True).fill("For bob alone")
    front.button("1 to approve").click()
    expect(front.pane("alice")).to_be_visible()
    front.widget.get_by_role("combobox", name="Run shown").select_option(label="room fork 1")
    front.button("Back to room").click()
    expect(recipient).to_have_value("bob")

    front.button("Send").click()
    front.button("Back to the grid").click()
    expect(front.pane("bob")).to_contain_text("For bob alone")
    expect(front.pane("alice")).not_to_contain_text("For bob alone")


def test_one_views_navigation_leaves_the_others_alone(run):
    front = run('add("alice", []); add("bob", [])')
    other = second_view(front)
    other.get_by_role("button", name="Enlarge bob").click()
    other.get_by_role("button", name="Pause").click()
    expect(front.button("Resume")).to_be_visible()  # So Python has heard of both clicks.
    expect(front.pane("alice")).to_be_visible()
    expect(front.widget.get_by_role("combobox", name="Recipient")).to_have_value("")
    expect(other.get_by_role("region")).to_have_count(1)


def test_a_double_click_acts_once_and_enter_adds_a_breakpoint(run_anywhere):
    front = run_anywhere("""
        add("alice", [RuntimeError("Down."), "Up again."], tools=[publish]); add("bob", [])
        env.predict("Go", "alice")
    """)
    # Slow enough for Python to answer the first click, and for the next button to move under the pointer.
    slowly = {"delay": 150}
    front.button("Retry").dblclick(**slowly)
    expect(front.pane("alice")).to_contain_text("Up again.")
    front.button("Pause").dblclick(**slowly)
    front.execute("for text in 'abc': env.predict(text, 'bob')")
    front.button("Inspect bob").dblclick(**slowly)
    front.button("Drop").first.dblclick(**slowly)

    front.button("Breakpoints").click()
    front.button("Add breakpoint").dblclick(**slowly)
    tool = front.widget.get_by_role("dialog").get_by_role("textbox", name="Tool")
    tool.fill("publish")
    for _ in range(2):
        tool.press("Enter")
    front.page.keyboard.press("Escape")
    front.button("Step").click()
    expect(front.pane("bob").locator(".maa-mail[data-status=read]")).to_have_count(2)
    expect(front.button("Breakpoints 2")).to_be_visible()
    expect(front.widget.locator(".maa-notice[role=alert]")).to_have_count(0)


def test_retry_writes_an_interrupted_reply_again(run):
    front = run('add("alice", ["word " * 10_000, "Whole."], delay=0.02); env.predict("Go")')
    expect(front.pane("alice")).to_contain_text("word word")
    front.button("Interrupt alice").click()
    front.button("Retry").click()
    expect(front.pane("alice").locator(".maa-reply").last).to_have_text("Whole.")
    expect(front.button("Retry")).to_be_hidden()
    assert front.execute("print(len(env.agents['alice'].messages))") == "2"


def test_the_totals_stand_apart_from_the_allowance_and_the_next_request_follows_the_roster(run):
    front = run(THREE_TURNS)
    tokens = front.execute("print(format(env.agents['alice'].usage.total_tokens, ','))")
    expect(front.widget.locator(".maa-totals")).to_have_text(f"3 calls · {tokens} tokens")
    expect(front.widget.locator(".maa-allowance")).to_contain_text("Allowance1 / ")

    front.button("Inspect alice").click()
    request = front.widget.get_by_role("complementary").locator("pre")
    expect(request).to_contain_text("Yes.")
    front.execute("add('newcomer', [])")
    expect(request).to_contain_text("newcomer")


def test_the_fork_bar_names_the_variable_that_leads_to_the_fork(in_widget):
    notebook = in_widget("env.fork()")
    bar = notebook.widget.get_by_role("navigation", name="Forks")
    bar.get_by_role("combobox").select_option(label="room fork 1")
    expect(bar.locator("code")).to_have_text("env.forks[0]")
    notebook.execute("first, env = env, MultiAgentEnvironment(); env.fork()")
    expect(bar.locator("code")).to_have_text("first.forks[0]")
    notebook.execute("del first")
    expect(bar.locator("code")).to_have_count(0)


def test_an_export_shows_the_totals_and_no_allowance(in_console, tmp_path):
    console = in_console(THREE_TURNS)
    console.execute(f"env.export_html({str(tmp_path / 'run.html')!r})")
    totals = console.widget.locator(".maa-totals")
    expect(totals).to_contain_text("3 calls")
    shown = totals.inner_text()
    console.page.goto((tmp_path / "run.html").as_uri())
    expect(console.widget.locator(".maa-budget")).to_have_text(shown)
