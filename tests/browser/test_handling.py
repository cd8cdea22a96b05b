"""Keys, scrolling, width and language."""

import pytest
from playwright.sync_api import expect


def test_typing_triggers_no_notebook_shortcut(in_widget):
    notebook = in_widget('add("alice", publisher, tools=[publish])', "'untouched'")
    page, keyboard = notebook.page, notebook.page.keyboard
    # In command mode, these add, delete, cut and convert cells.
    shortcuts = "abddxm"
    composer = notebook.widget.get_by_role("textbox", name="Message")
    composer.click()
    keyboard.type(shortcuts)
    keyboard.press("Shift+Enter")
    keyboard.type("Autumn")
    expect(composer).to_have_value(f"{shortcuts}\nAutumn")
    keyboard.press("Enter")

    notebook.pane("alice").locator(".maa-mail").click()
    keyboard.type(shortcuts)
    notebook.button("Allow").press("Enter")
    expect(notebook.pane("alice")).to_contain_text("published Autumn")
    expect(notebook.pane("alice")).to_be_focused()
    keyboard.type(shortcuts)
    notebook.widget.get_by_role("tab", name="Panes").press("ArrowRight")
    expect(notebook.widget.get_by_role("tab", name="Messages")).to_be_focused()

    expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(2)
    expect(page.locator(".jp-Notebook .jp-CodeCell")).to_have_count(2)
    expect(notebook.output(1)).to_contain_text("untouched")


def test_a_pane_follows_its_end_until_the_reader_scrolls_up(run):
    notebook = run("""
        env.pause()
        add("alice", [])
        def note(numbers):
            for number in numbers:
                env.predict(f"Note {number}.")
    """)
    alice = notebook.pane("alice")
    notebook.execute("note(range(100))")
    alice.hover()
    expect(alice.get_by_text("Note 99.")).to_be_in_viewport()

    notebook.page.mouse.wheel(0, -400)
    expect(notebook.button("Latest")).to_be_visible()
    notebook.execute("note(range(100, 200))")
    expect(alice).to_contain_text("100 more below")
    expect(alice.get_by_text("Note 88.")).to_be_in_viewport()

    # At the top of what is drawn, earlier rows appear above and the reader keeps their place.
    notebook.page.mouse.wheel(0, -10_000)
    expect(alice.get_by_text("Note 69.")).to_be_attached()
    expect(alice.get_by_text("Note 71.")).to_be_in_viewport()

    notebook.button("Latest").click()
    expect(alice.get_by_text("Note 199.")).to_be_in_viewport()


def test_tab_meets_latest_only_when_it_is_needed_however_fast_the_keys_come(run):
    notebook = run("""
        env.pause()
        add("alice", [])
        for number in range(20):
            env.predict(f"Note {number}.")
    """)
    alice, keyboard = notebook.pane("alice"), notebook.page.keyboard
    expect(alice.get_by_role("group")).not_to_have_js_property("scrollTop", 0)
    # A scroll event waits for the next frame, and a held key does not.
    alice.evaluate("pane => pane.addEventListener('scroll', event => event.stopPropagation(), true)")

    alice.get_by_role("group").focus()
    keyboard.press("Tab")
    keyboard.press("Tab")
    expect(notebook.button("Latest")).to_be_visible()

    alice.get_by_role("button", name="Fork here").last.focus()
    keyboard.press("Tab")
    expect(notebook.button("Latest")).to_be_hidden()
    expect(alice.locator(":scope:focus-within")).to_have_count(0)


@pytest.mark.parametrize(("host", "width"), [("in_widget", 780), ("in_console", 600)])
def test_a_narrow_dark_chinese_page_fits_and_answers(request, host, width):
    set_up = 'for name in "甲乙丙丁": add(name, publisher, tools=[publish])\nenv.predict("秋天", "甲")'
    notebook = request.getfixturevalue(host)(set_up, theme="dark", locale="zh-CN", size=(width, 1000))
    expect(notebook.button("允许")).to_be_visible()
    expect(notebook.widget).to_have_css("color-scheme", "dark")
    assert notebook.widget.evaluate("root => root.offsetWidth") <= 600
    too_wide = notebook.widget.locator(".maa-bar, .maa-grid, .maa-pane, .maa-composer").evaluate_all(
        "parts => parts.filter(part => part.scrollWidth > part.clientWidth).map(part => part.className)"
    )
    assert too_wide == []
    notebook.button("允许").click()
    expect(notebook.pane("甲")).to_contain_text("published 秋天")
