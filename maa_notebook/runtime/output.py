"""Ask a model for an object of a given type, and check what comes back."""

import json
import re
from typing import Any

import pydantic

from ..core.errors import DefinitionError, UsageError
from .signatures import problems_of

# Models like to put JSON in a code fence, with a sentence before or after it.
_FENCED = re.compile(r"```(?:json)?[ \t]*\r?\n(.*?)```", re.DOTALL | re.IGNORECASE)


class Output:
    """The schema goes in the prompt, since that works on every endpoint and alongside tools."""

    def __init__(self, kind: Any) -> None:
        self.kind = kind
        self.name = str(getattr(kind, "__name__", kind))
        try:
            self._adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(kind)
            schema = json.dumps(self._adapter.json_schema(), ensure_ascii=False)
        except Exception:
            raise DefinitionError(
                f"output must be a type that JSON can hold, such as a pydantic model, a dataclass or "
                f"list[str], not {kind!r}."
            ) from None
        self.instructions = f"Give your final answer as JSON alone. It must fit this JSON Schema:\n{schema}"

    def parse(self, text: str) -> Any:
        fenced = None if text.lstrip().startswith(("{", "[", '"')) else _FENCED.search(text)
        try:
            return self._adapter.validate_json(fenced[1] if fenced else text)
        except pydantic.ValidationError as error:
            raise UsageError(problems_of(error)) from None
