"""The paper's archive, and the tools that read it. It is model-written, and Alder Quay is invented."""

import re
from dataclasses import dataclass, field

from ...core.names import unknown_name


@dataclass(frozen=True)
class Document:
    title: str
    keywords: str
    text: str
    corrections: dict[str, str] = field(default_factory=dict)  # issued later, as {wrong: right}


DOCUMENTS = {
    "A1": Document(
        "Electric ferry ends its first year",
        "ferry ferries boat harbour passengers",
        "Alder Quay's electric ferry carried 48,000 passengers in its first year. "
        "It crosses the harbour in 12 minutes.",
        corrections={"48,000": "41,300"},
    ),
    "A2": Document(
        "Council votes on a second ferry",
        "ferry ferries boat council",
        "The council voted 7 to 2 to order a second boat. It is due to enter service in 18 months.",
    ),
    "A3": Document(
        "Library opens on Sundays",
        "library libraries books sunday sundays",
        "Alder Quay's library now opens for 5 hours on Sundays. Loans have risen by 14 percent since.",
    ),
    "A4": Document(
        "School roof makes its own power",
        "school solar roof panels",
        "The primary school has put 220 solar panels on its roof. They supply 60 percent of its power.",
        corrections={"60 percent": "45 percent"},
    ),
}


def search_archive(query: str) -> str:
    """List the documents on a subject, as `[id] title`.

    Args:
        query: a few words, in English.
    """
    words = set(re.findall(r"\w+", query.casefold()))
    hits = [f"[{key}] {doc.title}" for key, doc in DOCUMENTS.items() if words & set(doc.keywords.split())]
    subjects = ", ".join(dict.fromkeys(doc.keywords.split()[0] for doc in DOCUMENTS.values()))
    return "\n".join(hits) or f"No document matches. The archive's subjects are: {subjects}."


def read_document(document_id: str) -> str:
    """Return a document as it was first issued.

    Args:
        document_id: such as A1.
    """
    return _find(document_id).text


def verify_source(document_id: str) -> str:
    """Return a document as it stands today, with every later correction applied.

    Args:
        document_id: such as A1.
    """
    document = _find(document_id)
    text = document.text
    for wrong, right in document.corrections.items():
        text = text.replace(wrong, right)
    return text


def _find(document_id: str) -> Document:
    if (key := document_id.strip("[] ").upper()) not in DOCUMENTS:
        raise unknown_name("document", document_id, DOCUMENTS)
    return DOCUMENTS[key]
