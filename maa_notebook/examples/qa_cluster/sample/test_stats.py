import unittest

from stats import mean, median, spread  # type: ignore[import-not-found]


class StatsTests(unittest.TestCase):
    def test_mean_of_several(self) -> None:
        self.assertEqual(mean([1, 2, 6]), 3)

    def test_mean_of_one(self) -> None:
        self.assertEqual(mean([4]), 4)

    def test_median_of_an_odd_count(self) -> None:
        self.assertEqual(median([9, 1, 5]), 5)

    def test_median_of_an_even_count(self) -> None:
        self.assertEqual(median([4, 1, 3, 2]), 2.5)

    def test_spread_across_zero(self) -> None:
        self.assertEqual(spread([3, -2, 1]), 5)

    def test_spread_of_equal_values(self) -> None:
        self.assertEqual(spread([7, 7]), 0)
