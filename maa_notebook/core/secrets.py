"""Keep the API keys that this process has seen out of logged and displayed text."""

MASK = "[key hidden]"
# Shorter values are placeholders such as "ollama", and hiding those would damage ordinary text.
SHORTEST_KEY = 16

_keys: tuple[str, ...] = ()


def remember(key: str) -> None:
    global _keys
    if len(key) >= SHORTEST_KEY and key not in _keys:
        _keys = (*_keys, key)


def redact(text: str) -> str:
    for key in _keys:
        text = text.replace(key, MASK)
    return text


def loggable(text: str) -> str:
    """Return a plain `str` without keys, and without the lone surrogates that JSON cannot carry."""
    return redact(text if type(text) is str and text.isascii() else text.encode(errors="replace").decode())
