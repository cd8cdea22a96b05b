"""The Download button."""

from pathlib import Path

from playwright.sync_api import expect

FORKED = """
    env.name = "poets / 诗人"
    add("alice", lambda messages: f"You said {messages[-1]['content']}.")
    env.predict("one"); await env.settle()
    fork = env.fork(); fork.name = "what if"
    fork.predict("two"); fork.resume(); await fork.settle()
"""


def download(view, button: str, folder: Path) -> Path:
    view.button("Download").click()
    with view.page.expect_download() as started:
        view.button(button).click()
    view.button("Close").click()
    started.value.save_as(file := folder / started.value.suggested_filename)
    return file


def test_the_log_and_the_page_are_of_the_run_that_is_shown(run_anywhere, tmp_path):
    view = run_anywhere(FORKED)
    log = download(view, "Log", tmp_path)
    view.execute(f"env.save({str(tmp_path / 'saved.jsonl')!r})")
    assert (log.name, log.read_bytes()) == ("poets-诗人.jsonl", (tmp_path / "saved.jsonl").read_bytes())

    view.widget.get_by_role("navigation").get_by_role("combobox").select_option(label="what if")
    expect(view.pane("alice")).to_contain_text("You said two.")
    assert b'"two"' in download(view, "Log", tmp_path).read_bytes()
    page = download(view, "HTML page", tmp_path)
    assert page.name == "what-if.html"
    tab = view.page.context.new_page()
    tab.goto(page.as_uri())
    expect(tab.get_by_role("region", name="alice")).to_contain_text("You said two.")
