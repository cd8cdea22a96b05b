"""Stand-ins for a model. They know nothing of a story but what their mail and their tools tell them."""

import difflib
import re

from ...core.frozen import Json
from ...core.text import count
from ..scripting import Call, Conversation, Mail, call, calling, send

_CITED = re.compile(r"(.*) \[(\w+)\]")
_EDIT = re.compile(r"(?m)^- (?:Change|Remove) “(.*?)”(?: to “(.*)”)?$")
_NO_STORY = "I found nothing."
_NO_WORK = "I am a script, and my work starts with an assignment to the editor."


def editor(seen: Conversation) -> str | Json:
    if not seen.sent("researcher"):
        return calling(send("researcher", f"What can you give the writer for this? {seen.instruction}"))
    if outcomes := seen.mail("publisher"):
        if ran := re.search(r'(".*") is on the front page', outcomes[-1].text):
            return f"We ran {ran[1]}, after a fact check."
        return f"We did not run it. {outcomes[-1].text}"
    if seen.sent("publisher"):
        return "It is with the publisher."
    if seen.mail("fact_checker"):
        return calling(send("publisher", "The latest draft has been checked. Will you publish it?"))
    if not (answers := seen.mail("researcher")):
        return "The researcher is on it."
    if answers[-1].text.startswith(_NO_STORY):
        return f"There is no story.{answers[-1].text.removeprefix(_NO_STORY)}"
    return "I am waiting for a checked draft."


def researcher(seen: Conversation) -> str | Json:
    if not (request := seen.unanswered("editor")):
        return "My research is done." if seen.mail() else _NO_WORK
    assignment, work = request
    if not (searches := work.calls("search_archive")):
        return calling(call("search_archive", query=assignment.partition("? ")[2] or assignment))
    if not (titles := dict(re.findall(r"(?m)^\[(\w+)\] (.*)", searches[0].result))):
        return calling(send("editor", f"{_NO_STORY} {searches[0].result}"))
    if not (reads := work.calls("read_document")):
        return calling(*(call("read_document", document_id=key) for key in titles))
    notes = [
        f"{fact} [{read.arguments['document_id']}]" for read in reads for fact in _sentences(read.result)
    ]
    return calling(
        send("writer", "\n- ".join([f"Working title: {next(iter(titles.values()))}", *notes])),
        send("editor", f"The writer has {count(len(notes), 'fact')} from {', '.join(titles)}."),
    )


def writer(seen: Conversation) -> str | Json:
    match seen.events[-1:]:
        case [Mail("researcher", notes)]:
            title, *facts = notes.removeprefix("Working title: ").split("\n- ")
            return calling(call("save_draft", headline=title, body="\n".join(facts)))
        case [Mail("fact_checker", review)] if (edits := dict(_EDIT.findall(review))) and seen.calls(
            "save_draft"
        ):
            draft = seen.calls("save_draft")[-1].arguments
            lines = filter(None, (edits.get(line, line) for line in draft["body"].splitlines()))
            return calling(call("save_draft", headline=draft["headline"], body="\n".join(lines)))
        case [Mail()]:
            return "I have nothing more to change."
        case [Call("save_draft", _, result)] if result.startswith("Saved"):
            return calling(send("fact_checker", f"{result} Is it accurate?"))
        case [Call("save_draft", _, result)]:
            return f"I could not save the draft. {result}"
    return "The draft is with the fact checker." if seen.events else _NO_WORK


def fact_checker(seen: Conversation) -> str | Json:
    if not (request := seen.unanswered("writer")):
        return "I have sent my verdict." if seen.mail() else _NO_WORK
    _, work = request
    if not (drafts := work.calls("read_draft")):
        return calling(call("read_draft"))
    if not (claims := drafts[0].result.partition("\n\n")[2].splitlines()):
        return calling(send("writer", f"I found no claim to check. {drafts[0].result}"))
    sources = {check.arguments["document_id"]: check.result for check in work.calls("verify_source")}
    cited = dict.fromkeys(found[2] for found in map(_CITED.fullmatch, claims) if found)
    if cited and not sources:
        return calling(*(call("verify_source", document_id=key) for key in cited))
    supported = {claim: _as_supported(claim, sources) for claim in claims}
    if edits := [_edit(claim, right) for claim, right in supported.items() if claim != right]:
        return calling(send("writer", "\n".join(["Not yet. The sources say otherwise:", *edits])))
    return calling(
        send("writer", "Yes, it matches its sources."),
        send("editor", f"Cleared: I checked {count(len(claims), 'claim')} against {', '.join(sources)}."),
    )


def publisher(seen: Conversation) -> str | Json:
    if not (request := seen.unanswered("editor")):
        return "The editor knows the outcome." if seen.mail() else _NO_WORK
    _, work = request
    if not (drafts := work.calls("read_draft")):
        return calling(call("read_draft"))
    headline, _, body = drafts[0].result.partition("\n\n")
    if body and not work.calls("publish"):
        return calling(call("publish", headline=headline, body=body))
    return calling(send("editor", (work.calls("publish") or drafts)[0].result))


def _edit(claim: str, right: str) -> str:
    return f"- Change “{claim}” to “{right}”" if right else f"- Remove “{claim}”"


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) ", text)


def _as_supported(claim: str, sources: dict[str, str]) -> str:
    """Return the claim as its source has it, or nothing if no sentence there is like it."""
    if not (found := _CITED.fullmatch(claim)):
        return ""
    closest = difflib.get_close_matches(found[1], _sentences(sources[found[2]]), n=1)
    return f"{closest[0]} [{found[2]}]" if closest else ""
