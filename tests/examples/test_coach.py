import asyncio
import json
import random
import re
from dataclasses import asdict
from html.parser import HTMLParser

import pytest

from maa_notebook import AgentOrchestrator, MaaError, ScriptedLLM
from maa_notebook.examples.coach import (
    SAMPLE_BOARDS,
    Coach,
    EconomyAgent,
    PositionAgent,
    PowerAgent,
    draw,
    load_board,
)
from tests.support.team import room, said

# Worked out from the sample files, without the code.
FACTS = {
    "early": {
        "phase": "early",
        "avg_star": 1.25,
        "stars": "low",
        "carry_cost": 4,
        "no_item_carries": [],
        "near_tiers": [
            {"trait": "Longshot", "count": 2, "next_tier": 4},
            {"trait": "Bulwark", "count": 1, "next_tier": 2},
            {"trait": "Tidecaller", "count": 1, "next_tier": 3},
        ],
        "unknown_traits": [],
        "front": 1,
        "back": 3,
        "thin_lines": ["front"],
        "carries_in_front": [],
        "carries_in_back": [],
    },
    "late": {
        "phase": "late",
        "avg_star": 2.25,
        "stars": "good",
        "carry_cost": 3,
        "no_item_carries": ["Ysolde", "Sorrel"],
        "near_tiers": [
            {"trait": "Bulwark", "count": 3, "next_tier": 4},
            {"trait": "Emberkin", "count": 3, "next_tier": 5},
        ],
        "unknown_traits": [],
        "front": 4,
        "back": 4,
        "thin_lines": [],
        "carries_in_front": ["Ysolde"],
        "carries_in_back": ["Sorrel"],
    },
}


def unit(name="Pell", star=1, cost=1, items=(), row=1):
    return {"name": name, "star": star, "cost": cost, "items": list(items), "position": {"row": row}}


def board(*champions, traits=(), **fields):
    champions = list(champions or [unit()])
    traits = [{"name": name, "count": count, "level": 0} for name, count in traits]
    return {"team_size": len(champions), "champions": champions, "traits": traits, "summary": "", **fields}


def facts_in(results):
    assert [result.error for result in results] == [None] * 3
    return {name: value for result in results for name, value in asdict(result.value.facts).items()}


async def facts_of(given, **options):
    coach = Coach(**options)
    await coach.advise(given)
    return facts_in(coach.results)


@pytest.mark.parametrize(
    ("size", "phase", "carries"),
    [
        (1, "early", ["four", "five"]),
        (5, "early", ["four", "five"]),
        (6, "mid", ["four", "five"]),
        (7, "mid", ["four", "five"]),
        (8, "late", ["three", "four", "five"]),
        (10, "late", ["three", "four", "five"]),
    ],
)
async def test_the_team_size_sets_the_phase_and_the_phase_sets_who_is_a_carry(size, phase, carries):
    bare = [unit(name, cost=cost) for cost, name in enumerate(["two", "three", "four", "five"], 2)]
    facts = await facts_of(board(*bare, unit("armed", cost=5, items=["Bow"]), team_size=size))
    assert (facts["phase"], facts["no_item_carries"]) == (phase, carries)


@pytest.mark.parametrize(
    ("stars", "rating"),
    [("111112222", "low"), ("12", "fair"), ("222223", "fair"), ("22223", "good"), ("2222222233", "good")],
)
async def test_stars_are_low_under_one_and_a_half_and_good_from_two_point_two(stars, rating):
    assert (await facts_of(board(*(unit(star=int(star)) for star in stars))))["stars"] == rating


@pytest.mark.parametrize(
    ("count", "near"), [(0, [2]), (1, [2]), (2, []), (3, [5]), (4, [5]), (5, [6]), (6, [])]
)
async def test_a_trait_is_near_within_two_units_of_its_next_tier(count, near):
    facts = await facts_of(board(traits=[("Moss", count), ("Fog", 1)]), tiers={"Moss": [6, 2, 5]})
    assert [tier["next_tier"] for tier in facts["near_tiers"]] == near
    assert facts["unknown_traits"] == ["Fog"]


@pytest.mark.parametrize(
    ("rows", "thin"),
    [("1234", []), ("2233", []), ("223", ["front"]), ("233", ["back"]), ("14", ["front", "back"])],
)
async def test_rows_from_three_are_the_front_and_a_line_needs_two_units(rows, thin):
    report = await Coach().advise(board(*(unit(row=int(row)) for row in rows)))
    assert re.findall(r"Warning: the (\w+) has fewer than two units", report) == thin


async def test_of_two_copies_only_the_one_without_items_is_placed():
    facts = await facts_of(board(unit("Tarn", cost=4, items=["Helm"], row=4), unit("Tarn", cost=4, row=2)))
    assert (facts["carries_in_front"], facts["carries_in_back"]) == ([], ["Tarn"])


async def test_the_facts_are_the_same_in_200_runs_with_random_delays_and_start_orders():
    chance = random.Random(5)

    async def dawdle():
        await asyncio.sleep(chance.choice([0, chance.random() / 200]))

    async def reply(_messages):
        await dawdle()
        return "advice"

    def delayed(expert):
        class Delayed(expert):
            async def run(self, task):
                await dawdle()
                return await super().run(task)

        return Delayed(ScriptedLLM(reply))

    env = room(*map(delayed, (EconomyAgent, PowerAgent, PositionAgent)))
    env.limits.llm_calls = None
    for _ in range(200):
        phase, order = chance.choice(list(FACTS)), chance.sample(env.agent_names, 3)
        results = await AgentOrchestrator(env, order).run_parallel(SAMPLE_BOARDS[phase])
        assert facts_in(results.values()) == FACTS[phase]
    starts = [event.agent for event in env.events if event.type == "run_started"]
    assert len({tuple(starts[index : index + 3]) for index in range(0, 600, 3)}) == 6


async def test_an_early_board_after_a_late_one_is_judged_by_early_standards():
    coach = Coach()
    for phase in ["late", "early"] * 3:
        report = await coach.advise(SAMPLE_BOARDS[phase])
        assert facts_in(coach.results) == FACTS[phase]
        assert ("Sorrel" in report) == (phase == "late")  # It costs 3 and has no items, on both boards.
        assert len(said(coach.env.agents["power"], "user")) == 1


async def test_every_expert_emits_before_it_asks_so_all_three_calls_are_open_at_once():
    together = asyncio.Barrier(3)

    async def reply(messages):
        await together.wait()
        return messages[0]["content"]

    coach = Coach(ScriptedLLM(reply))
    await coach.advise(SAMPLE_BOARDS["late"], timeout=60)
    assert len({result.value.advice for result in coach.results}) == 3  # each under its own role prompt
    phase, power, position = coach.env.history()
    assert (phase.topic, phase.payload) == ("phase_result", {"phase": "late", "avg_star": 2.25})
    assert (power.topic, power.payload) == ("power_result", {"no_item_carries": ["Ysolde", "Sorrel"]})
    assert position.payload["carries_in_front"] == ["Ysolde"]


async def test_one_experts_failed_call_costs_the_others_nothing():
    coach = Coach()
    coach.env.agents["economy"].llm = ScriptedLLM([OSError("no route")])
    report = await coach.advise(SAMPLE_BOARDS["late"])
    assert report.startswith("## Economy: error\n\nOSError: no route")
    assert "Use the corners of row 1, behind a sturdy unit, for Ysolde, Sorrel." in report


@pytest.mark.parametrize("phase", SAMPLE_BOARDS)
async def test_the_report_runs_economy_power_position_in_either_language(phase):
    sample = load_board(SAMPLE_BOARDS[phase])
    assert sample.summary.startswith("Model-written")
    english, chinese = [await Coach(language=language).advise(sample) for language in ("en", "zh")]
    assert re.findall(r"## (.*)", english) == ["Economy", "Power", "Position"]
    assert re.findall(r"## (.*)", chinese) == ["经济", "战力", "站位"]
    assert f"Phase: {phase}," in english
    assert english.isascii()
    assert set(re.findall(r"[A-Za-z]+", chinese)) <= {
        part.name for part in (*sample.champions, *sample.traits)
    }
    assert len(chinese.splitlines()) == len(english.splitlines())


def test_only_a_coach_with_no_model_says_that_it_is_scripted_and_it_works_without_await(capsys):
    report = Coach(ScriptedLLM(lambda _messages: "my advice")).advise_sync(board())
    assert report.count("my advice") == 3
    assert capsys.readouterr().out == ""
    Coach()
    assert capsys.readouterr().out.count("SCRIPTED") == 1


@pytest.mark.parametrize(
    ("malformed", "field"),
    [
        (board(team_size="many"), "team_size"),
        (board(team_size=True), "team_size"),
        (board(champions=[]), "champions"),
        (board(unit(), unit(star=0)), "champions.1.star"),
        (board(unit(cost=2.5)), "champions.0.cost"),
        (board(unit(name=" ")), "champions.0.name"),
        (board({**unit(), "items": "Bow"}), "champions.0.items"),
        (board(unit(row=0)), "champions.0.position.row"),
        (board({**unit(), "position": {"rwo": 1}}), "champions.0.position.row"),
        (board(traits=[("Moss", -1)]), "traits.0.count"),
        ({name: value for name, value in board().items() if name != "summary"}, "summary"),
    ],
)
async def test_a_malformed_board_names_the_field_at_fault_and_starts_nothing(malformed, field):
    coach = Coach()
    with pytest.raises(MaaError, match=rf"The board is malformed\. {re.escape(field)}: "):
        await coach.advise(malformed)
    assert coach.env.history() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_like_its_dict_however_it_was_saved(tmp_path, encoding):
    given = board({**unit("阿狸"), "id": 7}, summary={"gold": 30}, patch="14.1")
    path = tmp_path / "棋盘.json"
    path.write_text(f"\n{json.dumps(given, indent=2, ensure_ascii=False)}\n\n", encoding, newline="\r\n")
    assert load_board(path) == load_board(str(path)) == load_board(given)


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (None, "Pass a dict, or the path"),
        (b'{\n"team_size": }', "not valid JSON: .* line 2"),
        ('{"summary": "棋盘"}'.encode("gbk"), "Save it as UTF-8"),
        (b" " * 1_000_001, "limit of 1,000,000 bytes"),
        (b"[]", "malformed. Input should be a valid dictionary"),
    ],
    ids=["missing", "broken", "gbk", "huge", "list"],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, content, told):
    if content is not None:
        (tmp_path / "mine.json").write_bytes(content)
    with pytest.raises(MaaError, match=f"mine.json.*{told}"):
        load_board(tmp_path / "mine.json")


async def test_a_board_that_was_edited_after_loading_is_checked_again():
    edited = load_board(SAMPLE_BOARDS["late"])
    edited.champions[2].position.row = 9
    with pytest.raises(MaaError, match=r"champions.2.position.row"):
        await Coach().advise(edited)


def test_a_bad_table_language_or_keyword_is_refused():
    with pytest.raises(MaaError, match=r"table of tiers is malformed\. Moss\.1: "):
        Coach(tiers={"Moss": [2, "many"]})
    with pytest.raises(MaaError, match="The languages are: en, zh"):
        Coach(language="Chinese")
    with pytest.raises(MaaError, match="Did you mean 'language'"):
        Coach(langauge="zh")


def test_the_drawing_has_the_front_on_top_and_keeps_text_as_text():
    texts, tags = [], set()
    parser = HTMLParser()
    parser.handle_data, parser.handle_starttag = texts.append, lambda tag, _attributes: tags.add(tag)
    given = board(unit("<b>Wick</b>", star=2, items=["<i>"]), unit("Tarn", cost=9, row=4), summary="<hr>")
    parser.feed(draw(given)._repr_html_())
    assert tags == {"div"}
    assert texts == [
        *("Row 4", "front", "Tarn", "★ · cost 9", "no items", "Row 3", "front", "Row 2", "back"),
        *("Row 1", "back", "<b>Wick</b>", "★★ · cost 1", "<i>", "none", "<hr>"),
    ]
