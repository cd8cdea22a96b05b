"""What a pane shows is what was said: plain signs, formulas, code, Copy and Raw."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import RUN_AXE, axe  # noqa: F401
from tests.support.endpoint import STALL, Endpoint, chunk, stall, stream
from tests.support.lab import FrontEnd, new_page

PLAIN = r"2*3*4, 2**10 + 3**2, 20~25度，40~60, __init__.py, C:\Users\_me\*.txt, &amp; $5 or $10"
TEXT = rf"""{PLAIN}

**Bold** \( \hat{{y}}_i \) and $\pmb{{x}} = 50% + 7~9$, but not $\nosuchcommand$ or $\phantom{{hidden}}$.

$$
a
- b
$$

| given | chance |
| --- | --- |
| $P(a|b)$ | 0.5 | extra |

1. one
7. seven

```python
def f(): return "<b>" * 2  # twice
```"""
ALICE = f"add('alice', [{TEXT!r}]); env.predict('Go')"
COUNT_REQUESTS_FOR_PARTS = """
from maa_notebook.ui import parts
served, script = [], parts.script
parts.script = lambda name: served.append(name) or script(name)
"""


def expect_all_that_was_said(view):
    reply = view.pane("alice").locator(".maa-reply")
    expect(reply.locator("strong")).to_have_text("Bold")
    expect(reply.locator("p").first).to_have_text(PLAIN)
    expect(reply.locator("math")).to_have_count(4)
    expect(reply.locator("math mover")).to_have_count(1)
    expect(reply.locator("math").nth(1)).to_contain_text("=50%+7∼9")
    expect(reply.locator("math[display=block]")).to_have_text("a−b")
    expect(reply).to_contain_text(r"but not $\nosuchcommand$ or $\phantom{hidden}$.")
    expect(reply.locator("tbody td")).to_have_text(["P(a|b)", "0.5", "extra"])
    assert reply.locator("li").evaluate_all("items => items.map(item => item.value)") == [1, 7]
    expect(reply.locator("pre")).to_have_text('def f(): return "<b>" * 2  # twice')
    plain_color = reply.locator("pre").evaluate("code => getComputedStyle(code).color")
    expect(reply.get_by_text("return", exact=True)).not_to_have_css("color", plain_color)


def export(folder, *replies):
    """Return the address of a page on which alice, and then an agent for each further reply, has answered."""
    (folder / "run.py").write_text(
        "from maa_notebook import *\nenv = MultiAgentEnvironment()\n"
        f"for number, reply in enumerate({replies!r}):\n"
        "    env.add_agent(Agent(ScriptedLLM([reply]), f'agent{number}' if number else 'alice'))\n"
        "env.predict('Go'); env.settle_sync(); env.export_html('run.html')",
        encoding="utf-8",
    )
    # Playwright's loop runs in this thread, so the run takes place in a process of its own.
    subprocess.run([sys.executable, "run.py"], cwd=folder, check=True)
    return (folder / "run.html").as_uri()


def copy(view, entry):
    """Click an entry's Copy, and return what then pastes into the composer."""
    entry.get_by_role("button", name="Copy", exact=True).click()
    expect(entry.get_by_role("button", name="Copied")).to_be_attached()
    composer = view.widget.get_by_role("textbox", name="Message", exact=True)
    composer.clear()
    composer.press("ControlOrMeta+v")
    expect(composer).not_to_have_value("")
    return composer.input_value()


def test_a_reply_keeps_its_signs_and_has_formulas_and_colours(run_anywhere):
    expect_all_that_was_said(run_anywhere(ALICE))


def test_an_export_does_too_with_no_request_and_no_complaint(browser, tmp_path):
    address = export(tmp_path, TEXT)
    with new_page(browser) as page:
        noise = []
        page.on("request", lambda request: noise.append(request.url))
        page.on("console", lambda line: noise.append(line.text))
        page.goto(address)
        expect_all_that_was_said(FrontEnd(page))
        assert noise == [address]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_in_formulas_tables_and_colours(in_console, axe, theme):  # noqa: F811
    view = in_console(ALICE, theme=theme, size=(400, 1200))
    expect_all_that_was_said(view)
    view.pane("alice").locator(".maa-reply").hover()
    view.page.evaluate(axe)
    violations, passed = view.widget.evaluate(RUN_AXE)
    assert (violations, "color-contrast" in passed) == ([], True)


def test_formulas_and_colours_are_fetched_only_when_needed_and_only_once(in_console):
    replies = ["**Plain**, for $5 or $10", "$x$", "$y$"]
    view = in_console(f"{COUNT_REQUESTS_FOR_PARTS}\nadd('alice', {replies!r}); env.predict('Go')")
    expect(view.pane("alice").locator("strong")).to_have_text("Plain")
    assert view.execute("print(served)") == "['markdown']"
    for count in (1, 2):
        view.instruct("More")
        expect(view.pane("alice").locator("math")).to_have_count(count)
    assert view.execute("print(served)") == "['markdown', 'math']"


def test_a_reply_a_message_and_a_result_can_be_copied_and_seen_raw(run):
    view = run(r"""
        import json

        def look(tea: str) -> str:
            "Look up a tea."
            return json.dumps({"tea": tea})

        asking = {"tool_calls": [{"name": "look", "arguments": json.dumps({"tea": "绿茶"})}]}
        add("alice", [asking, "**Green**\n\n$x^2$"], tools=[look])
        env.predict("Find *it*")
        await env.settle()
    """)
    pane = view.pane("alice")
    expect(pane.locator(".maa-tool pre")).to_have_text(['{ "tea": "绿茶" }', '{"tea": "绿茶"}'])
    for selector, written in (
        (".maa-mail", "Find *it*"),
        (".maa-tool", r'{"tea": "\u7eff\u8336"}'),
        (".maa-reply", "**Green**\n\n$x^2$"),
    ):
        entry = pane.locator(selector)
        assert copy(view, entry) == written
        entry.get_by_role("button", name="Raw").click()
        expect(entry.locator("pre").last).to_have_js_property("textContent", written)
        entry.get_by_role("button", name="Raw").click()
        expect(entry).not_to_contain_text(written)


def test_copy_works_on_a_page_that_is_served_over_plain_http(in_console):
    view = in_console("add('alice', ['**Done**']); env.predict('Go')")
    view.page.evaluate("delete Navigator.prototype.clipboard")  # as a browser does for such a page
    assert copy(view, view.pane("alice").locator(".maa-reply[data-status=done]")) == "**Done**"


def test_a_message_shows_as_text_while_it_is_written_and_stays_after_an_interrupt(run):
    half = r'{"recipient": "bob", "content": "Dear **bob**,\n\u7eff\u8336 is'
    calling = {"index": 0, "id": "c", "function": {"name": "send_message", "arguments": half}}
    with Endpoint([stream(chunk({"tool_calls": [calling]}), STALL)]) as endpoint:
        view = run(f"env.add_agent(Agent(LLM('m', base_url='{endpoint.url}'), 'alice')); add('bob', [])")
        view.instruct("Write", "alice")
        reply = view.pane("alice").locator(".maa-reply")
        expect(reply).to_contain_text("▶ bobbeing writtenDear bob, 绿茶 is")
        view.button("Interrupt alice").click()
        expect(reply).to_have_text("▶ bobnot sentDear bob, 绿茶 isInterrupted")
        view.reload()
        expect(reply).to_have_text("▶ bobnot sentDear bob, 绿茶 isInterrupted")


def test_a_silent_endpoint_shows_the_time_that_has_passed_also_after_a_reload(in_console):
    with Endpoint([stall(then="At last.")]) as endpoint:
        view = in_console(f"env.add_agent(Agent(LLM('m', base_url='{endpoint.url}'), 'alice'))")
        view.instruct("Go")
        timer = view.pane("alice").get_by_role("timer")
        expect(timer).to_have_text(re.compile(r"([3-9]|\d\d) s"))
        view.reload()
        assert int(re.search(r"\d+", timer.inner_text())[0]) >= 3
        endpoint.release()
        expect(view.pane("alice").locator(".maa-reply")).to_have_text("At last.")


def test_a_narrow_pane_squeezes_no_chinese_column_and_cuts_off_no_formula(browser, tmp_path):
    row = "|西湖龙井" * 5 + "|" + "色泽翠绿香气浓郁" * 5 + "|"
    address = export(tmp_path, f"{row}\n{'|-' * 6}|\n\n$$\\frac{{{'x+' * 60}y}}{{2}}$$")
    with new_page(browser, size=(400, 800)) as page:
        page.goto(address)
        pane = FrontEnd(page).pane("alice")
        lines = (
            "cell => { const all = new Range(); all.selectNodeContents(cell); return all.getClientRects() }"
        )
        assert pane.locator("th").first.evaluate(f"cell => ({lines})(cell).length") == 1
        assert pane.locator("th").last.evaluate(f"cell => ({lines})(cell).length") <= 4
        formula = pane.locator(".maa-formula")
        assert formula.locator("mi").first.bounding_box()["x"] >= formula.bounding_box()["x"]
        assert formula.evaluate("box => box.scrollWidth > box.clientWidth")


def test_a_tall_image_can_be_zoomed_and_scrolled(in_console):
    view = in_console("""
        import PIL.Image
        add("alice", ["Tall."])
        env.predict("Look", attachments=PIL.Image.new("RGB", (400, 4000), "teal"))
    """)
    view.pane("alice").locator("img").click()
    image = view.widget.get_by_role("dialog").locator("img")
    expect(image).to_be_in_viewport(ratio=1)
    fitted = image.evaluate("image => image.clientWidth")
    image.click()
    expect(image).to_have_js_property("clientWidth", 400)
    view.button("Zoom in").click()
    expect(image).to_have_js_property("clientWidth", 800)
    frame = view.widget.get_by_role("dialog").get_by_role("group")
    expect(frame).to_have_js_property("scrollHeight", 8000)
    expect(frame).not_to_have_js_property("scrollTop", 0)  # It stays at the middle, where the click was.
    frame.press("Home")
    expect(frame).to_have_js_property("scrollTop", 0)
    view.button("Zoom out").dblclick()
    expect(image).to_have_js_property("clientWidth", fitted)


@pytest.mark.parametrize(
    "hostile",
    [
        ["*a " * 30_000 + "a*", "a_" * 50_000, "- a\n  " + "=\n" * 50_000, "> " * 50_000],
        [
            "$$" + r"\left(\frac{1}{" * 150 + "x" + r"}\right)" * 150 + "$$",
            "$$" + r"\left(" * 35 + "x" + r"\right)" * 35 + "$$",
            r"$$\begin{alignat}{99999999}a\end{alignat}$$ " + "$a$ " * 20_000,
            r"$\def\a{\a\a}\a$ $\href{javascript:a}{b}$ $\rule{9999em}{9999em}$",
            "```c\n" + "a " * 25_000 + "\n```",
        ],
    ],
    ids=["markdown", "formulas and code"],
)
def test_hostile_text_does_not_hang_the_page(browser, tmp_path, hostile):
    address = export(tmp_path, *(f"{text}\n\n**End**" for text in hostile))
    with new_page(browser) as page:
        page.goto(address)
        expect(page.locator(".maa-reply strong")).to_have_text(["End"] * len(hostile))
        assert page.locator(".maa-reply [href]").count() == 0
        assert page.locator(".maa-formula").evaluate_all("all => all.every(one => one.offsetHeight < 2000)")
