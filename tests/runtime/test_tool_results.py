"""What an analyst's tools return: tables, numpy's numbers and plots."""

import json

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from tests.support.team import agent, calls, logged, room

SALES = pd.DataFrame({f"shop{shop}": range(shop * 1000, shop * 1000 + 100) for shop in range(30)})


async def results_of(*functions):
    def run(number: int):
        return functions[number]()

    replies = [calls("run", number=number) for number in range(len(functions))]
    env = room(agent("analyst", [*replies, "done"], tools=[run]))
    env.predict("go")
    await env.settle()
    return logged(env, "tool_finished")


async def test_a_table_reaches_the_model_whole():
    notes = pd.Series(["word " * 40 + "end"], index=["first"])
    table, series = await results_of(lambda: SALES, lambda: notes)
    assert {str(cell) for cell in SALES.to_numpy().flat} <= set(table.result.split())
    assert series.result.split() == ["first", *notes["first"].split()]


async def test_a_huge_table_says_that_it_is_abridged():
    (table,) = await results_of(lambda: pd.concat([SALES] * 100))
    assert "[10000 rows x 30 columns]\n[Only a part is shown" in table.result


async def test_numpy_numbers_stay_numbers():
    column = SALES.shop0
    (facts,) = await results_of(lambda: {"sum": column.sum(), "any": column.any(), "top": column.values[:2]})
    assert json.loads(facts.result) == {"sum": 4950, "any": True, "top": [0, 1]}


@pytest.mark.parametrize(
    "plot",
    [
        lambda: SALES.shop0.plot(),
        lambda: SALES[["shop0", "shop1"]].hist(),
        lambda: plt.plot(SALES[["shop0", "shop1"]]),
        lambda: plt.subplots(),
    ],
    ids=["axes", "an array of axes", "lines", "a figure with its axes"],
)
async def test_a_plot_is_one_image_and_the_next_starts_on_a_clean_sheet(plot):
    plt.switch_backend("agg")
    plt.close("all")
    first, second = await results_of(plot, plot)
    assert len(first.images) == 1
    assert second.images == first.images
    assert plt.get_fignums() == []
