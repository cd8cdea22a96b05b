"""What a model may pass to a tool: a JSON schema and a validator, from a signature or as given."""

import functools
import inspect
import itertools
import warnings
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Annotated, Any

import docstring_parser
import pydantic
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, PydanticJsonSchemaWarning

from ..core.errors import DefinitionError, UsageError, describe
from ..core.frozen import Json
from ..core.history import parse_arguments
from ..core.text import clip

Arguments = tuple[list[Any], dict[str, Any]]
_CONFIG = pydantic.ConfigDict(extra="forbid")
_MOST_PROBLEMS = 10


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, _schema: object) -> bool:
        return False  # A title repeats the name, at a price in tokens.


class Signature:
    """What a model may pass to a function. Holds no reference to the function."""

    def __init__(self, name: str, function: Callable[..., Any], doc: str) -> None:
        parsed = docstring_parser.parse(doc)
        self.description = (parsed.description or "").strip()
        self._name = name
        # Fields are numbered, since a parameter may be called "json" or "_x", which pydantic reserves.
        self._parameters = {
            f"p{i}": parameter for i, parameter in enumerate(_open_parameters(name, function))
        }
        notes = {parameter.arg_name: parameter.description for parameter in parsed.params}
        fields: Json = {key: _field(p, notes.get(p.name)) for key, p in self._parameters.items()}
        try:
            self._model: type[pydantic.BaseModel] = pydantic.create_model(name, __config__=_CONFIG, **fields)
            with warnings.catch_warnings(action="ignore", category=PydanticJsonSchemaWarning):
                self.schema = self._model.model_json_schema(schema_generator=_WithoutTitles)
        except (pydantic.PydanticUserError, TypeError) as error:
            raise DefinitionError(
                f"The tool {name} has a parameter that is not JSON: {str(error).split('. ')[0]}. "
                "Use str, int, float, bool, list, dict, Literal, a dataclass or a pydantic model."
            ) from None
        del self.schema["title"]

    def bind(self, arguments: str) -> Arguments:
        """Validate a JSON object, and return it as positional and keyword arguments."""
        try:
            values = self._model.model_validate_json(arguments)
        except pydantic.ValidationError as error:
            names = (parameter.name for parameter in self._parameters.values())
            raise _bad_arguments(self._name, problems_of(error), names) from None
        args, kwargs = [], {}
        for key, parameter in self._parameters.items():
            # pydantic copies a mutable default, where the function means the object itself.
            given = key in values.model_fields_set or isinstance(parameter.default, FieldInfo)
            value = getattr(values, key) if given else parameter.default
            if parameter.kind is parameter.POSITIONAL_ONLY:
                args.append(value)
            else:
                kwargs[parameter.name] = value
        return args, kwargs


class GivenSchema:
    """Like `Signature`, for a tool that brings its own JSON schema."""

    def __init__(self, name: str, function: Callable[..., Any], doc: str, parameters: Json) -> None:
        import jsonschema
        import referencing

        self.description, self._name, self._fixed = doc, name, _fixed_names(function)
        # Endpoints demand "properties", and some refuse "$schema".
        self.schema = {key: value for key, value in parameters.items() if key != "$schema"}
        known = parameters.get("properties") or {}
        self.schema["properties"] = {key: known[key] for key in known if key not in self._fixed}
        if self._fixed:
            self.schema["required"] = [
                key for key in parameters.get("required", ()) if key not in self._fixed
            ]
        dialect = jsonschema.validators.validator_for(parameters, jsonschema.Draft202012Validator)
        # The default registry would download whatever address a "$ref" names.
        self._validator = dialect(self.schema, registry=referencing.Registry())

    def bind(self, arguments: str) -> Arguments:
        values = parse_arguments(arguments)
        problems = [_problem([key], "it cannot be set") for key in self._fixed if key in values]
        # What Python cannot check, such as a pattern in JavaScript's syntax, is left to the schema's owner.
        with suppress(Exception):
            for error in itertools.islice(self._validator.iter_errors(values), _MOST_PROBLEMS):
                problems.append(_problem(error.path, clip(error.message, 300)))
        if problems:
            raise _bad_arguments(self._name, "; ".join(problems), self.schema["properties"])
        return [], values


def problems_of(error: pydantic.ValidationError) -> str:
    return "; ".join(_problem(found["loc"], found["msg"]) for found in error.errors()[:_MOST_PROBLEMS])


def _problem(path: Iterable[object], message: str) -> str:
    return f"{clip('.'.join(map(str, path)))}: {message}".removeprefix(": ")


def _bad_arguments(tool: str, problems: str, names: Iterable[str]) -> UsageError:
    return UsageError(
        f"Bad arguments for {tool}. {problems}. It takes: {', '.join(names) or 'no arguments'}."
    )


def _fixed_names(function: Callable[..., Any]) -> Collection[str]:
    """What a partial has fixed is not the model's to see or change."""
    if not isinstance(function, functools.partial):
        return ()
    return (*function.keywords, *_fixed_names(function.func))


def _open_parameters(name: str, function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        parameters = inspect.signature(function, eval_str=True).parameters.values()
    except (NameError, ValueError) as error:
        raise DefinitionError(
            f"The signature of the tool {name} cannot be read ({describe(error)}). "
            "Write it as a Python function whose types are defined at the top level."
        ) from None
    fixed = _fixed_names(function)
    open_parameters = [parameter for parameter in parameters if parameter.name not in fixed]
    for parameter in open_parameters:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise DefinitionError(f"The tool {name} takes {parameter}. Name and type each parameter instead.")
        if parameter.annotation is parameter.empty:
            raise DefinitionError(
                f"The parameter {parameter.name!r} of the tool {name} has no type, so a model cannot know "
                f"what to pass. Add a type annotation, such as `{parameter.name}: str`."
            )
    return open_parameters


def _field(parameter: inspect.Parameter, note: str | None) -> tuple[Any, Any]:
    field = (
        pydantic.Field(alias=parameter.name, description=note)
        if note
        else pydantic.Field(alias=parameter.name)
    )
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[parameter.annotation, field], default
