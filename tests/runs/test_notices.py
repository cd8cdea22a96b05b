import pytest

from maa_notebook import Limits
from tests.support.team import add, agent, answers_all_mail, calls, mails, room
from tests.support.view import View


async def notices(*team, **options):
    env = room(*team, **options)
    env.predict("go", team[0].name)
    await env.settle()
    return env, env.notices


async def test_agents_that_repeat_each_other():
    team = agent("a", answers_all_mail("b")), agent("b", answers_all_mail("a"))
    env, [notice] = await notices(*team, limits=Limits(depth=8))
    assert repr(notice) == "<Notice repetition: a, b repeat each other (7 messages).>"
    assert set(notice.evidence) <= set(env.history())


async def test_a_draft_handed_down_a_pipeline_is_no_repetition():
    team = [
        agent(name, [mails("the same draft", after), "sent"])
        for name, after in zip("abcd", "bcde", strict=True)
    ]
    assert (await notices(*team, agent("e")))[1] == []


@pytest.mark.parametrize(("values", "flagged"), [("xxx", True), ("xx", False), ("xyz", False)])
async def test_the_same_failing_call_again_and_again(values, flagged):
    env, found = await notices(
        agent("a", [*(calls("add", a=value, b=1) for value in values), "."], tools=[add])
    )
    assert [(notice.kind, notice.tool, len(notice.evidence)) for notice in found] == [
        ("failing_tool", "add", 3)
    ] * flagged
    view = View(env)
    view.send("hello")
    view.presenter.close()
    cards = [item["call"] for item in view.pane("a") if item["kind"] == "tool"]
    assert [
        piece["call"] for notice in view.state["notices"] for piece in notice["evidence"]
    ] == cards * flagged


@pytest.mark.parametrize("question", ["Is it good?", "好吗？"])
async def test_a_question_answered_in_plain_text_until_it_gets_its_reply(question):
    team = (
        agent("a", [mails(question, "b"), "asked", "thanks"]),
        agent("b", ["Yes.", mails("Yes.", "a"), "sent"]),
    )
    env, [notice] = await notices(*team)
    assert (notice.kind, notice.agents, notice.evidence) == ("unanswered", ("b", "a"), (env.history()[1],))
    env.predict("Answer with send_message.", "b")
    await env.settle()
    assert env.notices == []


async def test_a_statement_or_a_link_needs_no_reply():
    assert (await notices(agent("a", [mails("See /x?y=1.", "b"), "."]), agent("b")))[1] == []


async def test_mail_that_was_never_read():
    env, _ = await notices(agent("b", [OSError()]), agent("a", [mails("hello", "b"), "."]))
    env.predict("write", "a")
    await env.settle()
    for _ in range(2):
        assert [(notice.text, notice.evidence) for notice in env.notices] == [
            ("b never read 1 message.", (env.history()[-1],))
        ]
        if "b" in env.agents:
            env.remove_agent("b")


async def test_cost_appears_once_every_model_has_a_price():
    env, _ = await notices(agent("a"))
    env.prices = {"other": (1, 1)}
    assert env.cost is None
    env.prices = {"scripted": (2e6, 3e6)}
    usage = env.agents["a"].usage
    assert env.cost == 2 * usage.prompt_tokens + 3 * usage.completion_tokens
    with pytest.raises(ValueError, match="for a million"):
        env.prices = {"scripted": 1}
