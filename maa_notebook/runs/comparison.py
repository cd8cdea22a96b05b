"""Runs side by side."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape

from ..core import events as ev
from ..core.errors import DefinitionError, UsageError
from ..core.frozen import Json
from ..core.history import text_of
from ..core.messages import Message
from ..core.replies import Usage
from ..core.spelling import Strict
from ..core.text import clip, count
from ..runtime.environment import MultiAgentEnvironment
from .calls import Calls, ToolUse

MOST_RUNS = 12
MOST_ROWS = 200  # shown, of the shared part and of each run's own
CONTEXT_ROWS = 2  # of the shared part, left unfolded
LONGEST_CELL = 2000
# Greys and a tint that let the theme's own background through.
_CELL = "text-align:left;vertical-align:top;padding:4px 8px;border-top:1px solid rgba(128,128,128,.3)"
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere"
_MARK = "background:rgba(255,170,0,.2);border-left:3px solid rgb(230,145,0)"


@dataclass(frozen=True, repr=False)
class Entry(Strict):
    """One line of a transcript. `env.fork(at=entry.event - 1)` goes back to just before it."""

    event: int = field(compare=False)
    agent: str
    what: str
    text: str

    def __repr__(self) -> str:
        return f"<Entry {self.agent} {self.what}: {clip(self.text)!r}>"


class _Transcript:
    """Entries are numbered for each agent, so that it is no difference who happened to finish first."""

    def __init__(self, env: MultiAgentEnvironment) -> None:
        self.entries: dict[tuple[str, int], Entry] = {}
        self.set_up: dict[str, str] = {}
        calls, numbers, begun = Calls(), Counter[str](), False
        for index, event in enumerate(env.events):
            if not begun and isinstance(
                event, ev.MessageSent | ev.OrchestrationStarted | ev.Asked | ev.ModelCallStarted
            ):
                begun, self.set_up = True, _set_up(calls)
            used = [call for call in calls.apply(event) if isinstance(call, ToolUse)]
            for agent, what, text in _lines(event, used) if begun else ():
                numbers[agent] += 1
                self.entries[agent, numbers[agent]] = Entry(index, agent, what, text)
        self.set_up = self.set_up if begun else _set_up(calls)
        self.totals: Json = {
            "name": env.name,
            "messages": len(calls.state.messages),
            "llm_calls": len(calls.of_models),
            "tool_calls": len(calls.of_tools),
            "tokens": sum(calls.state.spent.values(), Usage()).total_tokens,
            "notices": len(env.notices),
            **({"cost": env.cost} if env.prices else {}),
        }


def _set_up(calls: Calls) -> dict[str, str]:
    return {
        f"{name}.{trait}": _shown(getattr(agent.profile, trait))
        for name, agent in calls.state.agents.items()
        for trait in ("model", "system_prompt", "tools", "peers")
    }


def _lines(event: ev.Event, used: list[ToolUse]) -> Iterator[tuple[str, str, str]]:
    """Yield who did what, with its text. Ids and times stay out, since no two runs share them."""
    match event:
        case ev.MessageSent(message=message):
            yield message.sender, message.route.removeprefix(f"{message.sender} "), _text(message)
        case ev.ModelCallFinished(reply=reply) if reply.text.strip():
            yield event.agent, "summarises" if event.summarises else "says", reply.text
        case ev.ToolFinished():
            call = used[0].call
            outcome = "" if event.status == "done" else f" ({event.status})"
            yield event.agent, f"calls {call.name}{outcome}", f"{_tidy(call.arguments)}\n→ {event.result}"
        case ev.ModelCallFailed():
            yield event.agent, "fails", event.error
        case ev.Interrupted():
            yield event.agent, "is interrupted", event.text
        case ev.RunFinished():
            yield event.agent, "fails" if event.error else "returns", event.error or event.text
        case ev.AgentAdded():
            yield event.agent, "joins", event.profile.system_prompt
        case ev.AgentRemoved():
            yield event.agent, "leaves", ""
        case ev.AgentChanged():
            yield (
                event.agent,
                f"has its {event.trait} changed",
                _shown(next(iter(event.changes.values()), "")),
            )
        case ev.InboxEdited(taken=False):
            yield event.agent, "has its inbox edited", "\n".join(map(_text, event.messages))
        case ev.HistoryEdited():
            yield event.agent, "has its history edited", "\n".join(map(text_of, event.messages))


def _text(message: Message) -> str:
    payload = [] if message.payload is None else [_shown(message.payload)]
    return "\n".join([message.content, *payload, *(image.id for image in message.attachments)]).lstrip("\n")


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _tidy(arguments: str) -> str:
    """Spacing and the order of keys are no difference."""
    try:
        return _shown(json.loads(arguments))
    except (ValueError, RecursionError):
        return arguments


class Comparison(Strict):
    """The result of `compare()`, as the runs stood at that moment."""

    def __init__(self, envs: Sequence[MultiAgentEnvironment]) -> None:
        self._runs = runs = [_Transcript(env) for env in envs]
        self._titles = [f"{number}. {env.name}" for number, env in enumerate(envs, 1)]
        alike = {
            key for key, entry in runs[0].entries.items() if all(r.entries.get(key) == entry for r in runs)
        }
        shared, self._firsts = set(alike), []
        for run in runs:
            keys = list(run.entries)
            cut = next((index for index, key in enumerate(keys) if key not in alike), len(keys))
            shared.intersection_update(keys[:cut])
            self._firsts.append(run.entries[keys[cut]] if cut < len(keys) else None)
        self._shared = [entry for key, entry in runs[0].entries.items() if key in shared]
        self._own = [[entry for key, entry in run.entries.items() if key not in shared] for run in runs]

    @property
    def first_difference(self) -> tuple[Entry | None, ...] | None:
        """Each run's first entry that not all share (`None` for one with none), or `None` if they agree."""
        return tuple(self._firsts) if any(self._firsts) else None

    @property
    def totals(self) -> list[Json]:
        """A dict for each run, over its whole log. `pandas.DataFrame(totals)` makes a table of them."""
        return [dict(run.totals) for run in self._runs]

    def _headline(self) -> str:
        shared = count(len(self._shared), "shared line")
        verdict = (
            f"differ after {shared}" if self.first_difference else f"have the same transcript ({shared})"
        )
        return f"{len(self._runs)} runs {verdict}"

    def _figures(self) -> dict[str, list[str]]:
        names = dict.fromkeys(name for run in self._runs for name in run.totals if name != "name")
        return {name: [_figure(run.totals.get(name)) for run in self._runs] for name in names}

    def _set_up_differences(self) -> dict[str, list[str]]:
        names = dict.fromkeys(name for run in self._runs for name in run.set_up)
        rows = {name: [run.set_up.get(name, "(no such agent)") for run in self._runs] for name in names}
        return {name: values for name, values in rows.items() if len(set(values)) > 1}

    def __repr__(self) -> str:
        lines, figures, set_up = [f"{self._headline()}."], self._figures(), self._set_up_differences()
        for number, (title, first) in enumerate(zip(self._titles, self._firsts, strict=True)):
            lines.append(f"{title}: {', '.join(f'{name}={row[number]}' for name, row in figures.items())}")
            lines += (f"   {name} = {clip(row[number])!r}" for name, row in list(set_up.items())[:10])
            if first:
                lines.append(f"   {first.agent} {first.what}: {clip(first.text)!r}")
            elif self.first_difference:
                lines.append("   (nothing of its own)")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        facts = {**self._figures(), **dict(list(self._set_up_differences().items())[:MOST_ROWS])}
        head = _row(f"<b>{escape(title)}</b>" for title in ["", *self._titles])
        totals = _table(head, *(_row(map(_plain, [name, *row])) for name, row in facts.items()))
        earlier, context = self._shared[:-CONTEXT_ROWS], self._shared[-CONTEXT_ROWS:]
        folded = (
            f'<details style="margin-top:8px"><summary>{count(len(earlier), "earlier shared line")}</summary>'
            f"{_table(*(_row([cell]) for cell in _cells(earlier)))}</details>"
        )
        columns = ["".join(_cells(own, first)) for own, first in zip(self._own, self._firsts, strict=True)]
        sides = _table(
            _row(f"<b>{escape(title)}</b>" for title in self._titles),
            _row(column or _block("nothing more", "") for column in columns),
        )
        # The classes keep MathJax from typesetting a model's dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="width:100%"><b>{self._headline()}</b>{totals}'
            f"{folded if earlier else ''}{_table(*(_row([cell]) for cell in _cells(context)))}"
            f"{sides if self.first_difference else ''}</div>"
        )


def _figure(value: float | None) -> str:
    return "unknown" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.6g}"


def _plain(text: str) -> str:
    return f'<div style="{_TEXT}">{escape(clip(text, LONGEST_CELL))}</div>'


def _block(label: str, text: str, style: str = "") -> str:
    heading = f'<div style="opacity:.7">{escape(label)}</div>'
    return f'<div style="padding:4px 8px;{style}">{heading}{_plain(text)}</div>'


def _cells(entries: Sequence[Entry], marked: Entry | None = None) -> Iterator[str]:
    for entry in entries[:MOST_ROWS]:
        label = f"{entry.agent} {entry.what}"
        yield (
            _block(f"First difference: {label}", entry.text, _MARK)
            if entry is marked
            else _block(label, entry.text)
        )
    if len(entries) > MOST_ROWS:
        yield _block(f"and {len(entries) - MOST_ROWS:,} more", "")


def _row(cells: Iterator[str] | Sequence[str]) -> str:
    tds = "".join(f'<td style="{_CELL}">{cell}</td>' for cell in cells)
    return f'<tr style="background:transparent">{tds}</tr>'


def _table(*rows: str) -> str:
    return f'<table style="width:100%;table-layout:fixed;margin:8px 0 0">{"".join(rows)}</table>'


def compare(*envs: MultiAgentEnvironment) -> Comparison:
    """Put runs side by side: their totals, what they share, and where they first differ."""
    for env in envs:
        if not isinstance(env, MultiAgentEnvironment):
            raise DefinitionError(
                f"compare() takes environments, not {type(env).__name__}. "
                "Write compare(*envs) for a list, and run.open() for a run of a sweep."
            )
    if not 2 <= len(envs) <= MOST_RUNS:
        raise UsageError(
            f"compare() takes 2 to {MOST_RUNS} environments, and got {len(envs)}. For many runs, use sweep()."
        )
    return Comparison(envs)
