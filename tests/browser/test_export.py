"""The page that `export_html` writes, opened from a file."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.test_images import picture
from tests.support.lab import FrontEnd, new_page

HOSTILE = (
    "</script><script>window.broke = 1</script> <!--<script> <img src=x onerror='window.broke = 1'> "
    "![remote](https://example.invalid/x.png) [link](javascript:window.broke=1)"
)
# Playwright's loop runs in this thread, so the run takes place in a process of its own.
RUN = f"""
from maa_notebook import Agent, MultiAgentEnvironment, ScriptedLLM

env = MultiAgentEnvironment("</title><b>room")
env.add_agent(Agent(ScriptedLLM([{HOSTILE!r}]), "alice"))
env.add_agent(Agent(ScriptedLLM([OSError("Down.")]), "bob"))
env.predict({HOSTILE!r}, attachments=["red.png"])
env.settle_sync()
env.export_html("run.html")
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    (folder / "red.png").write_bytes(picture())
    subprocess.run([sys.executable, "-c", RUN], cwd=folder, check=True)
    return (folder / "run.html").as_uri()


def test_the_page_shows_hostile_text_as_text_and_asks_for_nothing(browser, address):
    with new_page(browser) as page:
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda line: complaints.append(line.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(address)
        alice = FrontEnd(page).pane("alice")
        expect(alice.locator(".maa-reply")).to_contain_text("</script><script>window.broke = 1</script>")
        expect(alice.locator("img")).to_have_js_property("naturalWidth", 400)
        assert page.title() == "</title><b>room · maa-notebook"
        assert (page.evaluate("window.broke"), requests, complaints) == (None, [address], [])

        page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'), {text: 'broke = 1'}))"
        )
        assert page.evaluate("window.broke") is None


def test_the_page_can_be_scrubbed_and_has_no_control_that_needs_python(browser, address):
    with new_page(browser) as page:
        page.goto(address)
        view = FrontEnd(page)
        expect(view.pane("bob").get_by_role("alert")).to_contain_text("Down.")
        view.button("Enlarge bob").click()
        view.button("Previous message").click()
        expect(view.pane("bob")).not_to_contain_text("Down.")
        expect(view.button("Fork here")).to_have_count(0)
        view.button("Back to the end").click()
        labels = view.widget.locator(".maa-button").evaluate_all("all => all.map(one => one.ariaLabel)")
        assert labels == ["Back to the grid", "Previous message", "Next message"]
        expect(view.widget.get_by_role("textbox")).to_have_count(0)


@pytest.mark.parametrize(("theme", "paper"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(27, 29, 33)")])
def test_the_page_follows_the_readers_theme(browser, address, theme, paper):
    with new_page(browser, theme=theme) as page:
        page.goto(address)
        expect(FrontEnd(page).widget).to_have_css("background-color", paper)
