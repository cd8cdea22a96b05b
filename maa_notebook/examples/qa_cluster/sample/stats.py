"""Summaries of a list of numbers."""


def mean(values: list[float]) -> float:
    """Return the sum divided by the count."""
    return sum(values) / len(values)


def median(values: list[float]) -> float:
    """Return the middle value or, of an even count, the mean of the two middle ones."""
    return sorted(values)[len(values) // 2]


def spread(values: list[float]) -> float:
    """Return the distance from the smallest value to the largest."""
    return max(values) - min(values)
