"""Agents' colours and long names, and agents that left, in Messages, Sequence, Graph and Time."""

from playwright.sync_api import expect

RING = """
from maa_notebook import Message

names = [f"literature_reviewer_{number}" for number in range(COUNT)]
for name in names:
    add(name, ["Read."] * 2)
for sender, recipient in zip(names, names[1:] + names[:1]):
    env.bus.put(Message(sender, "Over to you.", recipient))
await env.settle()
"""
TABS = ["Messages", "Sequence", "Graph", "Time"]
COLORS = "names => names.map(name => [name.textContent, getComputedStyle(name).color])"
# The names whose last part is cut off by any box around it, short of the one that scrolls.
CUT_SHORT = """names => names.filter(name => {
    const end = name.lastElementChild.getBoundingClientRect().right;
    for (let box = name; !box.matches(".maa-scroller, .maa-graph"); box = box.parentElement) {
        if (end > box.getBoundingClientRect().right + 1) return true;
    }
}).map(name => name.textContent)"""
# Each name's contrast with its tint, which is harder than with the paper, from the pixels that they paint.
CONTRASTS = """names => names.map(name => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    name.style.background = "var(--maa-agent-tint)";
    const { backgroundColor, color } = getComputedStyle(name);
    const lights = [backgroundColor, color].map(color => {
        canvas.fillStyle = color;
        canvas.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
            .map(c => ((c / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    });
    return Math.max(...lights) / Math.min(...lights);
})"""


def names_in(front, tab):
    front.widget.get_by_role("tab", name=tab).click()
    names = front.widget.get_by_role("tabpanel", name=tab).locator(".maa-agent-name")
    names.first.wait_for()
    return names


def colors_in(front, tab):
    return {tuple(pair) for pair in names_in(front, tab).evaluate_all(COLORS)}


def test_an_agent_that_left_stays_in_every_diagram_and_no_colour_changes(run):
    front = run(RING.replace("COUNT", "3"))
    expect(names_in(front, "Messages")).to_have_count(6)
    colors = colors_in(front, "Messages")
    assert len(colors) == len({color for _, color in colors}) == 3

    front.execute("env.remove_agent(names[0]); env.fork()")
    front.reload()
    for shown in ["room", "room fork 1"]:
        front.widget.get_by_role("combobox", name="Run shown").select_option(label=shown)
        assert [colors_in(front, tab) for tab in TABS] == [colors] * len(TABS)
        names_in(front, "Graph")
        expect(front.widget.locator('.maa-edge[data-link="used"]')).to_have_count(3)
        expect(front.widget.locator(".maa-node[data-absent]")).to_have_text("literature_reviewer_0")


def test_thirty_similar_names_keep_their_numbers_at_any_width(in_console):
    front = in_console(RING.replace("COUNT", "30"))
    expect(names_in(front, "Messages")).to_have_count(60)
    for width in (400, 700, 1400):
        front.page.set_viewport_size({"width": width, "height": 700})
        for tab in TABS:
            assert names_in(front, tab).evaluate_all(CUT_SHORT) == [], (width, tab)


def test_every_colour_is_legible_in_either_theme(run):
    front = run(RING.replace("COUNT", "30"))
    names = names_in(front, "Time")
    expect(names).to_have_count(30)
    assert min(names.evaluate_all(CONTRASTS)) >= 4.5
    front.page.emulate_media(color_scheme="dark")
    expect(front.widget).to_have_css("color-scheme", "dark")
    expect(front.widget).not_to_have_css("background-color", "rgb(255, 255, 255)")
    assert min(names.evaluate_all(CONTRASTS)) >= 4.5
