"""A transcript that needs no kernel and no script, for saved and exported notebooks."""

from collections.abc import Iterator
from itertools import islice

from ..core.frozen import Json
from ..core.text import html_table
from .transcript import Transcript

MOST_ROWS = 1000


def html(name: str, transcript: Transcript) -> str:
    rows = list(islice(_rows_from_last(transcript), MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        rows[-1] = ("…", "", f"These are the last {MOST_ROWS:,} entries.")
    title = f"Transcript of {name}" if rows else f"{name}: run this cell to see the live widget"
    return f'<div class="maa-saved">{html_table(title, reversed(rows))}</div>'


def _rows_from_last(transcript: Transcript) -> Iterator[tuple[str, str, str]]:
    for item in reversed(transcript.items):
        if item["kind"] == "mail":
            yield from _mail_rows(item, transcript.messages[item["message"] - 1])
        elif item["kind"] == "run" and item["status"] != "started":
            yield item["agent"], f"result ({item['status']})", item["text"]
        elif item["kind"] == "tool":
            text = "\n".join(filter(None, [item["arguments"], item["output"], item["result"]]))
            yield item["agent"], f"{item['name']} ({item['status']})", text
        elif item["kind"] == "reply" and (item["text"] or item["status"] != "done"):
            what = "summary" if item["summary"] else "reply"
            text = "\n".join(filter(None, [item["text"], item["error"]]))
            yield item["agent"], what if item["status"] == "done" else f"{what} ({item['status']})", text


def _mail_rows(item: Json, message: Json) -> Iterator[tuple[str, str, str]]:
    """A message shows once, however many got it, and again only where its copy was edited or dropped."""
    if item["edited"] is not None or item["status"] == "dropped":
        yield (
            item["agent"],
            "mail dropped" if item["status"] == "dropped" else "mail edited",
            item["edited"] or "",
        )
    first_recipient = message["role"] == "user" and item["agent"] in message["recipients"][:1]
    if item["status"] == "sent" or first_recipient:
        text = "\n".join(filter(None, [message["content"], message["payload"]]))
        yield message["sender"], f"▶ {message['recipient'] or 'everyone'}", text
