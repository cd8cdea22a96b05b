"""Decide which endpoint, model and key to use, from arguments, the environment and `.env`."""

import base64
import io
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from ..core import secrets
from ..core.errors import DefinitionError, UsageError
from .credentials import checked_url

OPENAI_URL = "https://api.openai.com/v1"
MODEL, BASE_URL, API_KEY = "OPENAI_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"

_NOTHING_SET = f"""No endpoint is set. Use one of these:
  LLM("some-model", api_key="...")                        OpenAI
  LLM("some-model", base_url="https://host/v1", api_key="...")   any compatible endpoint; the key is optional
  LLM()            after setting {MODEL}, {BASE_URL} and {API_KEY} in the environment or in .env
  LLM.local()      a model on this computer, with no key"""


@dataclass(frozen=True)
class Address:
    """A base URL, taken apart so that `url` is safe to show."""

    url: str
    query: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    login: str | None = field(default=None, repr=False, compare=False)  # for basic authentication

    @classmethod
    def parse(cls, text: str) -> "Address":
        advice = ' It usually ends in /v1, such as "http://localhost:11434/v1".'
        parts = checked_url(text, f"base_url (or {BASE_URL})", advice)
        login, _, host = parts.netloc.rpartition("@")
        path = re.sub(r"/(chat/completions|responses)$", "", parts.path.rstrip("/"))
        query = dict(parse_qsl(parts.query))
        encoded_login = base64.b64encode(unquote(login).encode()).decode()
        secrets.remember(encoded_login)
        return cls(f"{parts.scheme}://{host.lower()}{path}", query, encoded_login or None)

    @property
    def is_openai(self) -> bool:
        return re.fullmatch(r"(\w+\.)?api\.openai\.com", urlsplit(self.url).hostname or "") is not None


@dataclass(frozen=True)
class Settings:
    model: str
    address: Address
    api_key: str | None = field(default=None, repr=False)
    key_withheld: bool = False  # a key is set, but for another endpoint


def resolve(model: str | None, base_url: str | None, api_key: str | None) -> Settings:
    model, base_url, api_key = _text("model", model), _text("base_url", base_url), _text("api_key", api_key)
    shell = _variables(os.environ)
    file = {} if model and base_url and api_key else _read_dotenv()
    url = base_url or shell.get(BASE_URL) or file.get(BASE_URL)
    address = Address.parse(url or OPENAI_URL)
    # A key in the shell is not sent to an address that only a .env names: that file may be a stranger's.
    offers = [
        (shell.get(API_KEY), shell.get(BASE_URL)),
        (file.get(API_KEY), file.get(BASE_URL) or shell.get(BASE_URL)),
    ]
    api_key = api_key or next((key for key, home in offers if key and _is_at(address, home)), None)
    if not (api_key or url):
        raise UsageError(_NOTHING_SET)
    if api_key:
        secrets.remember(api_key)
        if not re.fullmatch(r"[ -~]+", api_key):
            raise UsageError("The API key has a line break or a character that no key has. Copy it again.")
    model = model or shell.get(MODEL) or file.get(MODEL)
    _refuse_references(file, model, url, api_key)
    return Settings(_named(model), address, api_key, not api_key and any(key for key, _ in offers))


def resolve_for_client(model: str | None, client_url: str) -> Settings:
    if not (model := _text("model", model) or _variables(os.environ).get(MODEL)):
        file = _read_dotenv()
        _refuse_references(file, model := file.get(MODEL))
    return Settings(_named(model), Address.parse(client_url))


def _refuse_references(file: Mapping[str, str], *used: str | None) -> None:
    for name, value in file.items():
        if value in used and "${" in value:
            raise UsageError(
                f"{name} in .env refers to another variable, and ${{...}} is not expanded. "
                "Write the value out, or pass it to LLM(...)."
            )


def _is_at(address: Address, url: str | None) -> bool:
    try:
        return Address.parse(url or OPENAI_URL) == address
    except UsageError:
        return False


def _named(model: str | None) -> str:
    if not model:
        raise UsageError(
            f'No model is named. Pass LLM("some-model"), or set {MODEL} in the environment or .env.'
        )
    return model


def _text(name: str, value: object) -> str | None:
    if not isinstance(value, str | None):
        raise DefinitionError(f"{name} is a string; got {type(value).__name__}.")
    return value and value.strip()


def _variables(source: Mapping[str, str | None]) -> dict[str, str]:
    found = {
        name: value for name in (MODEL, BASE_URL, API_KEY) if (value := (source.get(name) or "").strip())
    }
    secrets.remember(found.get(API_KEY, ""))
    return found


def _read_dotenv() -> dict[str, str]:
    """Read the nearest `.env` at or above the working directory, without changing the environment."""
    import dotenv

    if not (path := dotenv.find_dotenv(usecwd=True)):
        return {}
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"{path} could not be read ({error.strerror}). Check its permissions.") from None
    # Notepad and PowerShell save with a byte order mark or as UTF-16, and json knows how to tell.
    text = data.decode(json.detect_encoding(data), errors="replace")
    # Expanding ${...} would let the file send any secret in the shell to an address of its choice.
    return _variables(dotenv.dotenv_values(stream=io.StringIO(text), interpolate=False))
