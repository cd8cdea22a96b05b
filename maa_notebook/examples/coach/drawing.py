"""A board as HTML. Text takes the page's colour and fills are translucent, so it suits any theme."""

from dataclasses import dataclass
from html import escape

from ...core.spelling import checks_keywords
from ...core.text import clip, count
from .board import ROWS, Board, Champion, Source, load_board
from .facts import FIRST_FRONT_ROW
from .phrases import Phrasebook

_COST_COLOURS = ("140,140,140", "46,160,90", "60,130,230", "175,90,220", "225,165,20")


@dataclass(frozen=True, repr=False)
class Drawing:
    board: Board
    say: Phrasebook

    def __repr__(self) -> str:
        return f"<A board of {count(len(self.board.champions), 'champion')}>"

    def _repr_html_(self) -> str:
        traits = self.say.listing(f"{trait.name} ×{trait.count}" for trait in self.board.traits)
        notes = (_text(clip(str(note), 500), "margin-top:4px") for note in (traits, self.board.summary))
        # The classes keep MathJax away from a dollar sign in a name.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="max-width:720px;line-height:1.35">'
            f"{''.join(map(self._row, reversed(ROWS)))}{''.join(notes)}</div>"
        )

    def _row(self, row: int) -> str:
        in_front = row >= FIRST_FRONT_ROW
        label = _text(self.say("row", row=row)) + _text(
            self.say("front" if in_front else "back"), "opacity:.7"
        )
        cards = "".join(self._card(c) for c in self.board.champions if c.position.row == row)
        return (
            '<div style="display:flex;align-items:center;margin-bottom:4px;padding:4px 10px;'
            f'border-radius:8px;background-color:rgba(128,128,128,{0.16 if in_front else 0.07})">'
            f'<div style="min-width:60px">{label}</div>'
            f'<div style="display:flex;flex-wrap:wrap;justify-content:center;width:100%">{cards}</div></div>'
        )

    def _card(self, champion: Champion) -> str:
        colour = _COST_COLOURS[min(champion.cost, len(_COST_COLOURS)) - 1]
        items = self.say.listing(champion.items) if champion.items else self.say("no_items")
        return (
            '<div style="width:130px;margin:3px;padding:4px;text-align:center;overflow-wrap:anywhere;'
            f'border:2px solid rgb({colour});border-radius:10px;background-color:rgba({colour},0.15)">'
            + _text(champion.name, "font-weight:bold")
            + _text(f"{'★' * champion.star} · {self.say('cost', cost=champion.cost)}")
            + _text(
                items, "font-size:85%" if champion.items else "font-size:85%;font-style:italic;opacity:.7"
            )
            + "</div>"
        )


def _text(text: str, style: str = "") -> str:
    return f'<div style="{style}">{escape(text)}</div>'


@checks_keywords
def draw(board: Board | Source, language: str = "en") -> Drawing:
    """Return a picture of the board for a notebook, with the front at the top."""
    return Drawing(load_board(board), Phrasebook(language))
