"""Where drafts lie, so that nobody has to copy one into a message."""

from dataclasses import dataclass, field

from ... import tool
from ...core.errors import StateError, UsageError
from ...core.text import count


@dataclass(frozen=True)
class Article:
    headline: str
    body: str

    def __str__(self) -> str:
        return f"{self.headline}\n\n{self.body}"


@dataclass
class Desk:
    """Its methods are the team's tools. To publish is to add to `published`: nothing leaves the process."""

    drafts: list[Article] = field(default_factory=list)
    published: list[Article] = field(default_factory=list)

    async def save_draft(self, headline: str, body: str) -> str:
        """Put a whole new draft on the desk, where the others can read it."""
        self.drafts.append(Article(headline, body))
        return f"Saved as draft {len(self.drafts)}."

    async def read_draft(self, number: int | None = None) -> str:
        """Return a draft: its headline, an empty line, and its body.

        Args:
            number: the draft's number. Without it you get the latest, which may be of another story.
        """
        if not self.drafts:
            raise StateError("The desk has no draft yet. The writer saves one with save_draft.")
        if number is not None and not 1 <= number <= len(self.drafts):
            raise UsageError(f"There is no draft {number}. The desk has {count(len(self.drafts), 'draft')}.")
        return str(self.drafts[-1 if number is None else number - 1])

    # It takes the text itself, so that a person confirms the very words that go out.
    @tool(require_confirmation=True)
    async def publish(self, headline: str, body: str) -> str:
        """Put an article on the front page."""
        self.published.append(Article(headline, body))
        return f'"{headline}" is on the front page.'
