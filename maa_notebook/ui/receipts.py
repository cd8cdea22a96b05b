"""Which of a view's instructions arrived, so that a broken connection neither loses nor repeats one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..core.errors import StateError
from ..core.frozen import Json


class Receipts:
    def __init__(self) -> None:
        self._taken: dict[tuple[str, int], bool] = {}  # by view and id

    @contextmanager
    def taking(self, view: str, instruction: int) -> Iterator[None]:
        """Note that an instruction was taken, unless the block raises."""
        if (view, instruction) in self._taken:
            raise StateError("That instruction was held up on its way, and is out of date.")
        yield
        self._taken[view, instruction] = True

    def report(self, view: str, instructions: Iterable[int]) -> Json:
        """Say which were taken. The rest never will be, since the view now gives them back to its user."""
        report: Json = {"taken": [], "missing": []}
        for number in instructions:
            report["taken" if self._taken.setdefault((view, number), False) else "missing"].append(number)
        return report
