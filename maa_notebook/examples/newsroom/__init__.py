"""Five agents take a story from an assignment to the front page."""

from .desk import Article, Desk
from .team import TASK, build

__all__ = ["TASK", "Article", "Desk", "build"]
