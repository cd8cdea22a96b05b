"""A transcript that needs no kernel, script or style, for saved and exported notebooks.

A page that saves a notebook writes the same from what it shows: see `js/src/notebook/savedCopy.ts`.
"""

import re
from collections.abc import Iterator, Mapping
from html import escape
from itertools import islice
from typing import NamedTuple

from ..core.frozen import Json
from ..core.images import Image
from ..core.text import count, html_table
from .readable import readable

MOST_ENTRIES, MOST_CHARACTERS, MOST_IMAGE_CHARACTERS = 2000, 1_000_000, 2_000_000
_LEFT_OUT = (
    f"Earlier text is left out. A notebook keeps the last {MOST_ENTRIES:,} entries, "
    f"up to {MOST_CHARACTERS:,} characters. The run's log has it all."
)
_STATUS_WORDS = {
    "streaming": "unfinished",
    "pending": "not run yet",
    "confirming": "waiting for approval",
    "length": "cut off at the length limit",
}
_ROW = (
    '<tr><td style="text-align:left;vertical-align:top;width:12em"><b>{}</b><br>{}</td>'
    '<td style="text-align:left;vertical-align:top;overflow-wrap:anywhere">{}</td></tr>'
)
# A loaded log can hold any URL, which must not reach the network or end its attribute.
_IMAGE_DATA = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]*")
_TEX_SIGN = re.compile(r"\$|\\(?=[()[\]]|begin\{|end\{)")


class _Entry(NamedTuple):
    who: str
    what: str
    text: str
    images: tuple[str, ...] = ()


def bundle(state: Json, snapshot: Json, images: Mapping[str, Image]) -> Json:
    """Return a notebook output's data, from what a view would be sent."""
    kept = _latest(snapshot["items"], snapshot["messages"])
    name, total = state["name"], state["budget"]["total"]
    if not kept:
        table = html_table(f"{name}: run this cell to see the live widget", ())
        return {
            "text/html": f'<div class="maa-saved">{table}</div>',
            "text/plain": f"<transcript of {name!r}>",
        }
    title = (
        f"Transcript of {name}: {count(total['llm_calls'], 'model call')}, {count(total['tokens'], 'token')}"
    )
    rows = _rows(kept, images)
    return {
        # The classes keep MathJax 2 and 3 from typesetting a model's dollar signs.
        "text/html": (
            f'<details open class="maa-saved tex2jax_ignore mathjax_ignore">'
            f"<summary>{_markup(title)}</summary>"
            f'<table style="margin-left:0;table-layout:auto"><tbody>{rows}</tbody></table></details>'
        ),
        "text/plain": "\n\n".join([title, *map(_plain, kept)]),
    }


def _entries(item: Json, messages: list[Json]) -> Iterator[_Entry]:
    agent, status = item["agent"], item.get("status", "done")
    mark = "" if status == "done" else f" ({_STATUS_WORDS.get(status, status)})"
    match item["kind"]:
        case "mail":
            yield from _mail_entries(item, messages[item["message"] - 1])
        case "reply":
            if item["reasoning"]:
                yield _Entry(agent, "reasoning", item["reasoning"])
            text = "\n".join(filter(None, [item["text"], item["calling"]]))
            if text or mark:
                yield _Entry(agent, ("summary" if item["summary"] else "reply") + mark, text)
            if item["error"]:
                yield _Entry(agent, "error", item["error"])
        case "tool":
            yield _Entry(agent, f"calls {item['name']}{mark}", item["arguments"])
            if item["output"]:
                yield _Entry(agent, f"{item['name']} printed", item["output"])
            if item["result"] or item["images"]:
                yield _Entry(agent, f"result of {item['name']}", item["result"], tuple(item["images"]))
        case "run":
            yield _Entry(agent, "task" if status == "started" else f"result{mark}", item["text"])
        case "prompt":
            yield _Entry(agent, "prompt", item["text"], tuple(item["images"]))
        case "note":
            yield _Entry(agent, item["note"], item["detail"])


def _mail_entries(item: Json, message: Json) -> Iterator[_Entry]:
    """A message shows once, however many got it, and again only where its copy was edited or dropped."""
    first_recipient = message["role"] == "user" and item["agent"] in message["recipients"][:1]
    if item["status"] == "sent" or first_recipient:
        address = f"▶ {message['recipient'] or 'everyone'}" + (
            f" #{message['topic']}" if message["topic"] else ""
        )
        text = "\n".join(filter(None, [message["content"], message["payload"]]))
        yield _Entry(message["sender"], address, text, tuple(message["attachments"]))
    if item["status"] == "dropped":
        yield _Entry(item["agent"], f"mail from {message['sender']} dropped", "")
    elif item["edited"] is not None:
        yield _Entry(item["agent"], f"mail from {message['sender']} edited", item["edited"])


def _latest(items: list[Json], messages: list[Json]) -> list[_Entry]:
    """Return the entries that fit the limits, after a mark if they are not all."""
    from_last = (entry for item in reversed(items) for entry in reversed([*_entries(item, messages)]))
    kept, room = [], MOST_CHARACTERS
    for entry in islice(from_last, MOST_ENTRIES):
        text = readable(entry.text)
        room -= len(text)
        if room < 0:
            kept.append(entry._replace(text=f"[{count(-room, 'character')} left out] {text[-room:]}"))
            break
        kept.append(entry._replace(text=text))
    if room < 0 or next(from_last, None):
        kept.append(_Entry("…", "left out", _LEFT_OUT))
    return kept[::-1]


def _rows(entries: list[_Entry], images: Mapping[str, Image]) -> str:
    rows, room = [], MOST_IMAGE_CHARACTERS
    for who, what, text, names in reversed(entries):  # The latest images are the ones to keep.
        pieces = [_markup(text)] if text else []
        for name in names:
            url = images[name].url
            fits = len(url) <= room and _IMAGE_DATA.fullmatch(url)
            room -= len(url) if fits else 0
            pieces.append(f'<img src="{url}" alt="image" width="320">' if fits else "[image left out]")
        rows.append(_ROW.format(_markup(who), _markup(what), "<br>".join(pieces)))
    return "".join(reversed(rows))


def _markup(text: str) -> str:
    """Keep text as written, even where styles and classes are stripped."""
    markup = re.sub(r"(?<![^\r\n])[ \t]+| {2,}", _hard_spaces, escape(text, quote=False))
    if len(_TEX_SIGN.findall(text)) > 1:  # MathJax finds no formula whose signs are in different elements.
        markup = _TEX_SIGN.sub(r"<span>\g<0></span>", markup)
    return re.sub(r"\r\n?|\n", "<br>", markup)


def _hard_spaces(blanks: re.Match[str]) -> str:
    return blanks[0].replace("\t", "    ").replace(" ", "&nbsp;")


def _plain(entry: _Entry) -> str:
    return "\n".join(
        filter(None, [f"{entry.who}: {entry.what}", entry.text, *["[image]"] * len(entry.images)])
    )
