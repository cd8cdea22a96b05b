"""A lead splits the testing of a small module among testers, who can answer only the lead."""

from .team import SAMPLE, TASK, build

__all__ = ["SAMPLE", "TASK", "build"]
