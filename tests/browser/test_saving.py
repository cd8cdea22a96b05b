"""What a saved notebook holds, and what comes back after a reload."""

import json
import subprocess
import sys

import nbformat
from playwright.sync_api import expect

from tests.support.lab import Notebook

ALICE = 'add("alice", publisher, tools=[publish])'
LIVE_VIEW = "application/vnd.jupyter.widget-view+json"
EVERY_KIND = r"""
    import base64, json
    from pathlib import Path
    PNG = base64.b64decode(
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
    )
    env.tool_confirmation = "allow"
    odd = "<b>$5</b> & $10 \\(x\\) 'a' \"b\"\n\tindented  twice\r\n绿茶 🍵"
    first = {"reasoning": odd, **call("publish", title="雨")}
    mail = call("send_message", content=odd, recipient="bob")
    add("alice", [first, mail, json.dumps(["绿茶"])], tools=[publish])
    add("bob", [RuntimeError("It fell over.")])
    env.predict("Go", "alice", [PNG])
    await env.settle()
    env.pause()
    env.agents["alice"].system_prompt = "Be brief."
    env.predict("One"); env.predict("Two", "alice")
    env.agents["alice"].inbox[0] = "Uno"
    del env.agents["alice"].inbox[1]
"""


def transcripts(notebook: Notebook, cell: int = 0) -> list[dict]:
    return [output.data for output in notebook.saved.cells[cell].outputs if "data" in output]


def saved_text(notebook: Notebook) -> str:
    notebook.save()
    [transcript] = transcripts(notebook)
    assert LIVE_VIEW not in transcript
    return transcript["text/plain"]


def test_the_run_is_there_after_a_restart_and_there_is_no_error_line(in_notebook):
    long = "All work and no play. " * 500
    notebook = in_notebook(f"{ALICE}; add('bob', [{long!r} + 'The end.']); env.predict('Autumn', 'alice')")
    notebook.button("Allow").click()
    expect(notebook.pane("alice")).to_contain_text("The tool said: published Autumn")
    notebook.instruct("Write at length", "bob")
    expect(notebook.pane("bob").locator(".maa-reply[data-status=done]")).to_be_visible()
    notebook.restart_kernel()
    notebook.reload()

    output = notebook.output(0)
    for said in ("The tool said: published Autumn", "Write at length", f"{long}The end."):
        expect(output.get_by_role("cell", name=said)).to_be_visible()
    expect(output.locator(".jp-OutputArea-child")).to_have_count(1)
    assert LIVE_VIEW not in notebook.file.read_text("utf-8")
    expect(output).not_to_contain_text("unfinished")


def test_after_a_reload_the_room_is_live_again_and_saves_go_on(in_notebook):
    notebook = in_notebook("add('alice', ['First.', 'Second.']); env.predict('One')", "print('after')")
    expect(notebook.pane("alice")).to_contain_text("First.")
    for _ in range(2):
        notebook.reload()
        expect(notebook.pane("alice")).to_contain_text("First.")
    expect(notebook.page.locator(".maa-root")).to_have_count(1)
    expect(notebook.page.locator(".maa-saved")).to_be_hidden()
    notebook.instruct("Two")
    expect(notebook.pane("alice")).to_contain_text("Second.")
    assert saved_text(notebook).endswith("alice: reply\nSecond.")


def test_the_room_comes_back_in_a_notebook_that_is_not_trusted_and_nothing_else_is_trusted(in_widget):
    notebook = in_widget("add('alice', ['First.']); env.predict('One')")
    expect(notebook.pane("alice")).to_contain_text("First.")
    notebook.save()
    edited = notebook.saved
    script = {"text/html": "<script>window.ran = true</script>From the file"}
    edited.cells[0].outputs.append(nbformat.v4.new_output("display_data", script))
    nbformat.write(edited, notebook.file)
    notebook.reload(save=False)
    expect(notebook.pane("alice")).to_contain_text("First.")
    expect(notebook.output(0)).to_contain_text("From the file")
    expect(notebook.page.locator(".maa-root")).to_have_count(1)
    assert notebook.page.evaluate("() => window.ran") is None


def test_a_save_has_the_reply_so_far_and_the_fork_on_screen_and_needs_no_python(in_widget):
    notebook = in_widget("""
        add("alice", lambda messages: "word " * 10_000 if "Talk" in messages[-1]["content"] else "Hi.", 0.02)
        env.predict("Hello"); await env.settle()
        env.fork().name = "what if"
        env.forks[0].predict("Talk"); env.forks[0].resume()
    """)
    notebook.widget.get_by_role("navigation").get_by_role("combobox").select_option(label="what if")
    expect(notebook.pane("alice")).to_contain_text("word word word")
    notebook.restart_kernel()
    original, fork = saved_text(notebook).split("Transcript of what if")
    assert original.strip().endswith("alice: reply\nHi.")
    assert "alice: reply (unfinished)\nword word word" in fork


def test_the_page_and_python_write_the_same_transcript(in_widget):
    notebook = in_widget(EVERY_KIND)
    # The image is out of sight. Once it has come, the page's own account of the notebook has it.
    notebook.page.wait_for_function("() => `${jupyterapp.shell.currentWidget.model}`.includes('<img src')")
    past_the_limit = "add('carol', ['🍵' * 600_000] * 2); env.resume()\n" + (
        "for _ in range(2): env.predict('More', 'carol'); await env.settle()\nadd('dave', [])"
    )
    for code, latest in [("pass", "bob"), (past_the_limit, "dave")]:
        notebook.execute(code)
        expect(notebook.pane(latest)).to_be_visible()
        notebook.execute("Path('copy.json').write_text(json.dumps(env.widget()._presenter.saved_copy()))")
        notebook.save()
        assert transcripts(notebook) == [json.loads(notebook.file.with_name("copy.json").read_text())]


def test_a_closed_widget_leaves_its_transcript(in_widget):
    notebook = in_widget("add('alice', ['First.'])")
    notebook.reload()
    notebook.instruct("One")
    expect(notebook.pane("alice")).to_contain_text("First.")
    notebook.execute("env.widget().close()")
    expect(notebook.output(0).get_by_role("cell", name="First.")).to_be_visible()
    assert saved_text(notebook).endswith("First.")


def test_ctrl_s_saves_from_anywhere_in_the_room_and_nbconvert_shows_the_run(in_notebook):
    notebook = in_notebook("add('alice', ['First.', 'Second.'])")
    is_dirty = "() => jupyterapp.shell.currentWidget.model.dirty"
    box = notebook.widget.get_by_role("textbox", name="Message", exact=True)
    for reply, clicked in [("First.", notebook.pane("alice")), ("Second.", box)]:
        notebook.instruct("Go")
        expect(notebook.pane("alice").locator(".maa-reply[data-status=done]").last).to_contain_text(reply)
        notebook.page.wait_for_function(is_dirty)
        clicked.click()
        with notebook.page.expect_response(
            lambda response: response.request.method == "PUT" and ".ipynb" in response.url
        ):
            notebook.page.keyboard.press("Control+s")
        assert transcripts(notebook)[0]["text/plain"].endswith(reply)
        notebook.page.wait_for_function(f"() => !({is_dirty})()")

    convert = [sys.executable, "-m", "nbconvert", "--to=markdown", "--stdout", notebook.file]
    assert (
        ">Second.</td>" in subprocess.run(convert, capture_output=True, check=True, encoding="utf-8").stdout
    )


def test_an_approval_can_be_answered_after_a_reload_that_lost_the_output(in_notebook):
    notebook = in_notebook(ALICE, "env.predict('Autumn'); await env.settle()")
    expect(notebook.button("Allow")).to_be_visible()
    notebook.reload(save=False)
    dock = notebook.page.get_by_role("complementary", name="room has lost its output")
    expect(dock.get_by_role("button", name="Close", exact=True)).to_be_hidden()
    dock.get_by_role("button", name="Allow", exact=True).click()
    expect(dock).to_contain_text("The tool said: published Autumn")
    assert notebook.execute("print(published)") == "['Autumn']"
    dock.get_by_role("button", name="Close", exact=True).click()
    expect(dock).to_be_hidden()


def test_an_approval_outlasts_cleared_outputs_until_a_cell_shows_the_room_again(in_widget):
    notebook = in_widget(f"{ALICE}; env.predict('Autumn')", "display(env.widget())")
    expect(notebook.output(1).get_by_role("button", name="Allow", exact=True)).to_be_visible()
    notebook.command("notebook:clear-all-cell-outputs")
    dock = notebook.page.get_by_role("complementary", name="room has lost its output")
    expect(dock.get_by_role("button", name="Allow", exact=True)).to_be_visible()
    notebook.command("notebook:run-cell")
    expect(notebook.output(1).get_by_role("button", name="Allow", exact=True)).to_be_visible()
    expect(dock).to_be_hidden()


def test_a_room_that_is_replaced_or_dead_opens_no_window(in_widget):
    notebook = in_widget(f"{ALICE}; env.predict('Autumn')")
    for before in (lambda: None, notebook.restart_kernel):
        expect(notebook.button("Allow")).to_be_visible()
        old = notebook.widget.element_handle()
        before()
        notebook.run_all()
        old.wait_for_element_state("hidden")
    expect(notebook.button("Allow")).to_be_visible()
    # A window's time has come when one opens for the third room.
    notebook.command("notebook:clear-all-cell-outputs")
    expect(notebook.page.locator(".maa-dock-window [data-live]", has_text="needs approval")).to_be_visible()
    expect(notebook.page.locator(".maa-dock-window")).to_have_count(1)
