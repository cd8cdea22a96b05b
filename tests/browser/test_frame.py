"""The frame around the panes: on a phone, with long names, and filling the window."""

from playwright.sync_api import expect

HEIGHTS = "buttons => buttons.filter(button => button.checkVisibility()).map(button => button.offsetHeight)"
CUT = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).map(part => part.outerHTML)"


def test_on_a_phone_the_panes_get_the_width_and_the_controls_fit_a_finger(run):
    front = run(
        """
        for name in ["alice", "bob", "literature_reviewer"]:
            add(name, publisher, tools=[publish])
        env.permissions["literature_reviewer", "publish"] = "allow"
        env.predict("Autumn", "alice")
        """,
        size=(400, 800),
    )
    widget = front.widget
    expect(front.button("Allow")).to_be_visible()
    assert front.pane("alice").bounding_box()["width"] > 0.9 * widget.bounding_box()["width"]
    expect(widget.get_by_role("textbox", name="title")).to_be_in_viewport(ratio=1)
    answers = [front.button(name).bounding_box()["y"] for name in ("Allow", "Always deny")]
    assert answers[0] == answers[1]
    controls = widget.locator(":is(.maa-bar, .maa-answers, .maa-composer, .maa-agents) button")
    assert min(controls.evaluate_all(HEIGHTS)) >= 40
    assert widget.locator(".maa-bar, .maa-grid, .maa-pane, .maa-composer").evaluate_all(CUT) == []

    front.button("Permissions").click()
    dialog = widget.get_by_role("dialog")
    expect(dialog.get_by_role("button", name="Apply to all agents")).to_be_in_viewport(ratio=1)
    assert dialog.locator(".maa-sheet, .maa-rule, .maa-agent-name > *").evaluate_all(CUT) == []


def test_long_names_keep_what_tells_them_apart(run):
    front = run('for n in range(30): add(f"literature_review_specialist_of_the_team_{n:02}", [])')
    name = "literature_review_specialist_of_the_team_07"
    front.widget.get_by_role("combobox", name="Recipient").select_option(name)
    row = front.widget.get_by_role("navigation", name="Agents").get_by_role("button", name=name)
    for place in (row, front.pane(name), front.widget.locator(".maa-composer")):
        end = place.locator(".maa-agent-name > [data-essential]").last
        end.scroll_into_view_if_needed()
        expect(end).to_contain_text("07")
        expect(end).to_be_in_viewport(ratio=0.95)
        assert end.evaluate_all(CUT) == []


def test_the_widget_fills_the_window_until_escape(in_notebook):
    notebook = in_notebook('add("alice", ["Hello."])', size=(1200, 800))
    widget, keyboard = notebook.widget, notebook.page.keyboard
    before = widget.bounding_box()
    notebook.button("Fill the window").click()
    expect(notebook.button("Back to the notebook")).to_be_focused()
    assert widget.bounding_box() == {"x": 0, "y": 0, "width": 1200, "height": 800}
    notebook.instruct("Greet")
    expect(notebook.pane("alice")).to_contain_text("Hello.")

    notebook.button("Permissions").click()
    keyboard.press("Escape")
    expect(notebook.button("Back to the notebook")).to_be_visible()
    widget.get_by_role("tab", name="Search").click()
    widget.get_by_role("searchbox").fill("Hello")
    keyboard.press("Escape")
    expect(widget.get_by_role("searchbox")).to_be_empty()
    expect(notebook.button("Back to the notebook")).to_be_visible()
    keyboard.press("Escape")
    expect(notebook.button("Fill the window")).to_be_visible()
    assert [widget.bounding_box()[side] for side in ("width", "height")] == [
        before["width"],
        before["height"],
    ]


def test_the_console_has_the_window_already(in_console):
    console = in_console('add("alice", [])')
    expect(console.button("Permissions")).to_be_visible()
    expect(console.button("Fill the window")).to_be_hidden()
