"""Searching a run, and going from hit to hit and back."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PRELUDE
from tests.browser.test_accessibility import NARROW, RUN_AXE, axe  # noqa: F401
from tests.support.lab import FrontEnd, new_page

HIDING_PLACES = r'''
def lookup(query: str) -> str:
    """Look something up."""
    return "A line.\n" * 900 + "The RED FOX (a.*b) is in the result.\n" + "A line.\n" * 900

thought = "Let me think.\n\n" * 80 + "A red fox, perhaps.\n\n" + "Or not.\n\n" * 80
answer = "A paragraph.\n\n" * 80 + "**Red** fox, and red fox again. See [this](https://example.org/绿茶)."
mail = call("send_message", content="One red fox. A fox that is red.", recipient="bob")
replies = [call("lookup", query="animals"), mail, {"reasoning": thought, "content": "Sent."}]
add("alice", replies, tools=[lookup])
add("bob", [answer], delay=0.001)
env.predict("Go", "alice")
'''
MANY = """
env.pause()
add("alice", []); add("bob", [])
for number in range(400):
    env.predict(f"Note {number} of a fox.", "bob")
"""
# The current hit's text, once nothing covers or clips it.
HIT_IN_SIGHT = """text => [...CSS.highlights.get("maa-current-hit") ?? []].some(range => {
    const { x, y, height } = range.getClientRects()[0] ?? { x: 0, y: 0, height: 0 };
    const onTop = document.elementFromPoint(x + 2, y + height / 2);
    return String(range) === text && onTop === range.startContainer.parentElement;
})"""
THE_HIT = """() => {
    const hits = [...CSS.highlights.get("maa-current-hit") ?? []];
    return hits.length === 1 && String(hits[0]);
}"""
PLACE = "entry => entry.getBoundingClientRect().top - entry.closest('.maa-feed').getBoundingClientRect().top"


def search(front, phrase, tab="Search"):
    front.widget.get_by_role("tab", name=tab).click()
    front.widget.get_by_role("searchbox").fill(phrase)
    return front.widget.locator(".maa-entry, .maa-arrow")


def walk_the_hiding_places(front):
    expect(front.pane("bob")).to_contain_text("red fox again")
    results = search(front, "red fox")
    expect(results).to_have_count(4)
    expect(results.locator("mark")).to_have_count(5)
    results.filter(has_text="result").click()
    seen = []
    for _ in range(5):
        seen.append(front.page.wait_for_function(THE_HIT).json_value())
        front.page.wait_for_function(HIT_IN_SIGHT, arg=seen[-1])
        place = front.widget.locator(".maa-hits [aria-live]")
        before = place.inner_text()
        front.page.keyboard.press("Enter")
        expect(place).not_to_have_text(before)
    assert sorted(seen) == ["RED FOX", "Red fox", "red fox", "red fox", "red fox"]

    for phrase in ["(a.*b)", "org/绿茶", "**Red**"]:
        search(front, phrase)
        front.page.keyboard.press("Enter")
        front.page.wait_for_function(HIT_IN_SIGHT, arg=phrase)
    front.page.keyboard.press("Escape")
    expect(results).to_have_count(1)
    front.page.wait_for_function("() => [...CSS.highlights.values()].every(({ size }) => size === 0)")


def test_each_hit_is_uncovered_and_highlighted_in_its_pane(run):
    walk_the_hiding_places(run(HIDING_PLACES))


def test_an_export_is_searched_in_the_same_way(browser, tmp_path):
    script = PRELUDE.replace("%load_ext maa_notebook", "") + HIDING_PLACES
    script += "env.settle_sync(); env.export_html('run.html')"
    (tmp_path / "run.py").write_text(script, encoding="utf-8")
    subprocess.run([sys.executable, "run.py"], cwd=tmp_path, check=True)
    with new_page(browser, size=(400, 700)) as page:
        page.goto((tmp_path / "run.html").as_uri())
        walk_the_hiding_places(FrontEnd(page))


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_in_results_or_at_a_hit(in_console, axe, theme):  # noqa: F811
    front = in_console(HIDING_PLACES, theme=theme, size=NARROW)
    front.page.evaluate(axe)
    for tab in ["Search", "Messages", "Sequence"]:
        search(front, "red fox", tab).filter(has_text="One red fox").click()
        for button in ["Next hit", "Back to results"]:
            front.button(button).click()
            front.page.mouse.move(0, 0)
            assert front.widget.evaluate(RUN_AXE)[0] == [], (tab, button)


def test_coming_back_from_a_hit_keeps_the_place_while_the_run_goes_on(run):
    front = run(MANY)
    for tab, phrase, note in [("Messages", "", 399), ("Search", "fox", 40), ("Sequence", "of a fox.", 360)]:
        entry = search(front, phrase, tab).filter(has_text=f"Note {note} of")
        entry.scroll_into_view_if_needed()
        place = entry.evaluate(PLACE)
        entry.click()
        expect(front.pane("bob").locator("[data-spotlight]")).to_contain_text(f"Note {note} of")
        front.execute(f"for _ in range(100): env.predict('A fox, after {tab}.', 'bob')")
        front.button("Latest").click()
        expect(front.pane("bob")).to_contain_text(f"after {tab}")
        front.widget.get_by_role("tab", name=tab).click()
        expect(entry).to_be_in_viewport()
        assert entry.evaluate(PLACE) == place


def test_the_list_shows_the_hit_that_next_led_to(in_console):
    front = in_console(MANY)
    results = search(front, "fox")
    results.first.click()
    front.button("Previous hit").click()
    expect(front.widget.get_by_role("toolbar", name="Search")).to_contain_text("400 of 400")
    front.button("Back to results").click()
    expect(results.filter(has_text="Note 399 of")).to_be_in_viewport()
    expect(results.filter(has_text="Note 399 of")).to_be_focused()


def test_a_hit_stays_in_sight_while_more_is_printed_below_it(in_console):
    front = in_console(r"""
        import threading

        go_on, stop = threading.Event(), threading.Event()

        def chatter():
            "Print."
            print("A line.\n" * 60 + "A red fox.")
            go_on.wait(100)
            print("More.\n" * 900 + "The end.")
            stop.wait(100)

        add("alice", [call("chatter"), "Done."], tools=[chatter])
        env.predict("Go")
    """)
    search(front, "red fox").click()
    front.page.wait_for_function(HIT_IN_SIGHT, arg="red fox")
    front.execute("go_on.set()")
    expect(front.pane("alice")).to_contain_text("The end.")
    front.page.wait_for_function(HIT_IN_SIGHT, arg="red fox")
    front.execute("stop.set()")
