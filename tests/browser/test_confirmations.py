"""Tools that wait for a person."""

import pytest
from playwright.sync_api import expect

ASKING = 'add("alice", publisher, tools=[publish]); env.predict("Autumn")'


@pytest.mark.parametrize("wait", ["await env.settle()", "env.settle_sync()"])
def test_a_prompt_is_answered_while_a_cell_waits_under_run_all(run, wait):
    notebook = run(ASKING, f"print('waiting')\n{wait}", "print(published)")
    expect(notebook.output(1)).to_contain_text("waiting")
    notebook.button("Allow").click()

    expect(notebook.output(2)).to_contain_text("['Autumn']")
    card = notebook.pane("alice").locator(".maa-tool")
    expect(card).to_contain_text("Printedprinting Autumn")
    expect(card).to_contain_text("Resultpublished Autumn")
    expect(notebook.output(1)).not_to_contain_text("printing")


def test_a_second_view_and_a_reload_show_the_transcript_and_the_prompt(in_widget):
    notebook = in_widget(ASKING, "display(env.widget())", "await env.settle()")
    views = notebook.page.locator(".maa-root[data-live]")
    expect(views.get_by_role("group", name="Run publish?")).to_have_count(2)

    notebook.reload()
    expect(views.locator(".maa-mail")).to_have_text(["InstructionAutumn"] * 2)
    views.last.get_by_role("button", name="Allow", exact=True).click()
    expect(views.first).to_contain_text("The tool said: published Autumn")
    expect(views.get_by_role("group", name="Run publish?")).to_have_count(0)


def test_edited_arguments_survive_a_refusal_and_a_reason_reaches_the_model(run):
    notebook = run(ASKING)
    alice = notebook.pane("alice")
    arguments = alice.get_by_role("textbox", name="Arguments")
    arguments.fill('{"title": "Winter"')
    notebook.button("Allow").click()
    expect(notebook.widget.get_by_role("alert")).to_contain_text("Not answered.")
    expect(arguments).to_have_value('{"title": "Winter"')

    arguments.fill('{"title": "Winter"}')
    notebook.button("Allow").click()
    expect(alice).to_contain_text("published Winter")
    expect(notebook.widget.get_by_role("alert")).to_have_count(0)

    notebook.instruct("Spring")
    alice.get_by_role("textbox", name="Reason").fill("Too early")
    notebook.button("Deny").click()
    expect(alice.locator(".maa-reply").last).to_contain_text("Too early")
    assert notebook.execute("print(published)") == "['Winter']"


def test_answers_for_all_and_the_permissions_dialog_change_what_runs(run):
    notebook = run('for name in ["alice", "bob"]: add(name, publisher, tools=[publish])')
    notebook.instruct("First")
    expect(notebook.button("2 to approve")).to_be_visible()
    notebook.button("Deny all").click()
    expect(notebook.widget.locator(".maa-tool[data-status=denied]")).to_have_count(2)

    notebook.instruct("Second", "alice")
    notebook.button("Always allow").click()
    notebook.button("Permissions").click()
    dialog = notebook.widget.get_by_role("dialog", name="Permissions")
    expect(dialog.get_by_label("publish for alice")).to_have_value("allow")
    notebook.button("Apply to all agents").click()
    expect(dialog.get_by_label("publish for All agents")).to_have_value("allow")
    notebook.page.keyboard.press("Escape")
    expect(notebook.button("Permissions")).to_be_focused()

    notebook.instruct("Third", "bob")
    expect(notebook.pane("bob")).to_contain_text("published Third")
    expected = "{('*', 'publish'): 'allow'} ['Second', 'Third']"
    assert notebook.execute("print(dict(env.permissions), published)") == expected
