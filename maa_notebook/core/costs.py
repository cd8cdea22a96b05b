"""What tokens cost, at prices that the user gives."""

from collections.abc import Mapping

import msgspec

from .errors import UsageError
from .frozen import FrozenDict
from .replies import Usage

Prices = dict[
    str, tuple[float, float]
]  # by model: for a million prompt tokens, and for a million of completion


def checked_prices(prices: object) -> Prices:
    try:
        checked = msgspec.convert(prices, Prices)
        if all(0 <= price < float("inf") for pair in checked.values() for price in pair):
            return FrozenDict(checked)
    except msgspec.ValidationError:
        pass
    raise UsageError(
        "prices gives each model's price for a million prompt tokens and for a million completion tokens, "
        "such as {'some-model': (0.25, 2.0)}."
    )


def cost(spent: Mapping[str, Usage], prices: Prices) -> float | None:
    """Return the cost of each model's usage, or `None` unless every one of them has a price."""
    if not prices or not spent.keys() <= prices.keys():
        return None
    paid = ((usage, *prices[model]) for model, usage in spent.items())
    return (
        sum(u.prompt_tokens * prompt + u.completion_tokens * completion for u, prompt, completion in paid)
        / 1e6
    )
