"""What only the console's page does."""

import pytest
from playwright.sync_api import expect

ALICE = 'add("alice", publisher, tools=[publish])'
LOST = "The connection to Python is lost."
# Lets a test break the page's connection, and keep it broken.
BREAKABLE = """
window.WebSocket = class extends WebSocket {
    constructor(url) {
        super(url);
        window.socket = this;
        if (window.broken) this.close();
    }
};
"""


def test_a_prompt_answered_in_the_widget_closes_in_the_console_and_the_other_way(in_console):
    console = in_console(ALICE, "display(env.widget())")
    both = console, console.notebook
    for title, (asking, answering) in [("Autumn", both), ("Winter", both[::-1])]:
        asking.instruct(title)
        expect(asking.button("Allow")).to_be_visible()
        answering.button("Allow").click()
        for view in both:
            expect(view.pane("alice")).to_contain_text(f"The tool said: published {title}")
            expect(view.button("Allow")).to_be_hidden()

    console.notebook.save()
    token = console.execute("print(web.token)")
    assert token not in console.notebook.page.evaluate(
        "() => jupyterapp.shell.currentWidget.model.toString()"
    )


def test_the_address_shows_no_token_and_a_reload_keeps_the_transcript_and_the_prompt(in_console):
    console = in_console(f'{ALICE}; env.predict("Autumn")')
    assert console.page.url == console.execute("print(web.base_url)") + "/"
    assert console.page.context.cookies() == []
    console.reload()
    expect(console.page).to_have_title("room · maa-notebook")
    expect(console.pane("alice").locator(".maa-mail")).to_have_text("InstructionAutumn")
    console.button("Allow").click()
    expect(console.pane("alice")).to_contain_text("published Autumn")


def test_a_tab_without_the_token_asks_for_it(in_console):
    console = in_console(ALICE)
    url = console.execute("print(web.url)")
    tab = console.page.context.new_page()
    tab.goto(console.page.url)
    expect(tab.get_by_label("Token")).to_be_focused()
    tab.keyboard.type("not it\n")
    expect(tab.get_by_role("alert")).to_contain_text("That token was refused.")
    expect(tab.locator("body")).not_to_contain_text("alice")

    tab.keyboard.type(f"{url}\n")
    expect(tab.get_by_role("region", name="alice")).to_be_visible()
    expect(tab.get_by_label("Token")).to_be_hidden()


def test_the_page_reconnects_to_what_it_missed_and_keeps_what_was_typed(in_console):
    console = in_console(ALICE)
    page = console.page
    page.add_init_script(BREAKABLE)
    console.reload()
    console.widget.wait_for()
    page.evaluate("() => { broken = true; socket.close(); }")
    expect(page.get_by_text(LOST)).to_be_visible()

    console.instruct("Winter")
    expect(console.widget.get_by_role("alert")).to_contain_text("not connected")
    console.execute("env.predict('Autumn')")
    page.evaluate("() => { broken = false; }")
    console.button("Allow").click()
    expect(page.get_by_text(LOST)).to_be_hidden()
    expect(console.pane("alice")).to_contain_text("The tool said: published Autumn")
    expect(console.pane("alice").locator(".maa-mail")).to_have_text(["InstructionAutumn"])
    expect(console.widget.get_by_role("textbox", name="Message")).to_have_value("Winter")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_app_fills_the_window_in_the_browsers_theme(in_console, theme):
    console = in_console(ALICE, theme=theme, size=(900, 800))
    assert console.widget.bounding_box() == {"x": 0, "y": 0, "width": 900, "height": 800}
    paper = {"light": "rgb(255, 255, 255)", "dark": "rgb(27, 29, 33)"}[theme]
    expect(console.widget).to_have_css("background-color", paper)
