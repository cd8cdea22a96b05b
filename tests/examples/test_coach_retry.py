"""The report says how things stand now, not how they stood when `advise` returned."""

import asyncio

import pytest

from maa_notebook import AgentOrchestrator, ScriptedLLM
from maa_notebook.examples.coach import SAMPLE_BOARDS, Coach


async def retried(coach, name):
    coach.env.agents[name].retry()
    await coach.env.settle()
    return coach.synthesize()


@pytest.mark.parametrize("name", ["economy", "power", "position"])
async def test_the_report_has_the_outcome_of_the_last_retry(name):
    coach = Coach()
    coach.env.agents[name].llm = ScriptedLLM([OSError("no route"), OSError("no power"), "Keep calm."])
    assert "no route" in await coach.advise(SAMPLE_BOARDS["late"])
    report = await retried(coach, name)
    assert ("no route" in report, "no power" in report) == (False, True)
    report = await retried(coach, name)
    assert ("error" in report, "Keep calm." in report) == (False, True)
    assert [result.status for result in coach.results] == ["ok"] * 3


async def test_a_retry_after_a_timeout_gives_the_report_of_a_run_without_one():
    coach = Coach()
    for agent in (agents := list(coach.env.agents.values())):
        agent.llm = ScriptedLLM(lambda _messages: asyncio.Event().wait())
    assert (await coach.advise(SAMPLE_BOARDS["mid"], timeout=0.05)).count(": timeout") == 3
    healthy = Coach()
    for agent in agents:
        agent.llm = healthy.env.agents[agent.name].llm
        report = await retried(coach, agent.name)
    assert report == await healthy.advise(SAMPLE_BOARDS["mid"])


async def test_a_run_on_another_board_is_no_retry():
    coach = Coach()
    coach.env.agents["economy"].llm = ScriptedLLM([OSError("no route"), "Save."])
    report = await coach.advise(SAMPLE_BOARDS["late"])
    await AgentOrchestrator(coach.env).run_parallel(SAMPLE_BOARDS["early"])
    assert coach.synthesize() == report
