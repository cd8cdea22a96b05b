"""Make tools of plain functions."""

import functools
import inspect
import re
import weakref
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, overload

from ..core.errors import DefinitionError, UsageError
from ..core.frozen import Json, for_log
from ..core.spelling import checks_keywords

if TYPE_CHECKING:
    from .signatures import GivenSchema, Signature

F = TypeVar("F", bound=Callable[..., Any])
SEND_MESSAGE = "send_message"
LONGEST_NAME = 64
NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")


class Options(NamedTuple):
    require_confirmation: bool = False
    timeout: float | None = 60


@overload
def tool(require_confirmation: bool | None = None, timeout: float | None = 60) -> Callable[[F], F]: ...
@overload
def tool(require_confirmation: F, timeout: float | None = 60) -> F: ...
@checks_keywords
def tool(require_confirmation: Any = None, timeout: float | None = 60) -> Any:
    """Give a tool its options. Any typed function is a tool without this, and stays callable with it.

    Args:
        require_confirmation: run only after a yes. Off, unless the function needed confirmation already.
        timeout: seconds, counted from that yes. `None` waits for ever.
    """
    if callable(require_confirmation):
        return tool(timeout=timeout)(require_confirmation)
    if not isinstance(require_confirmation, bool | None):
        raise DefinitionError(f"require_confirmation must be True or False, not {require_confirmation!r}.")

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        inherited = _options_of(function).require_confirmation
        confirm = inherited if require_confirmation is None else require_confirmation
        return _with_options(function, Options(confirm, timeout))

    return decorate


def tool_from_schema(
    name: str, description: str, parameters: Json, run: Callable[[Json], Awaitable[object]]
) -> Callable[..., Awaitable[Any]]:
    """Return a tool whose keyword arguments are described by a JSON schema, and not by annotations."""

    async def call(**arguments: Any) -> object:
        return await run(arguments)

    call.__name__ = call.__qualname__ = name
    call.__doc__ = description
    vars(call)["tool_parameters"] = parameters  # where `functools.wraps` carries it along
    return call


def checked_seconds(seconds: object, what: str) -> float | None:
    if seconds is None:
        return None
    if isinstance(seconds, bool) or not isinstance(seconds, Real) or not float(seconds) >= 0:
        raise UsageError(f"{what} must be a number of seconds, or None for no limit: {seconds!r}.")
    return None if seconds == float("inf") else float(seconds)


def _with_options(function: Callable[..., Any], options: Options) -> Callable[..., Any]:
    """Wrap `function`, so that it can be another agent's tool with other options."""
    options = options._replace(timeout=checked_seconds(options.timeout, "timeout"))
    wrapper: Callable[..., Any]
    if isinstance(function, functools.partial):
        wrapper = functools.partial(function.func, *function.args, **function.keywords)
    else:

        def call(*args: Any, **kwargs: Any) -> Any:
            return function(*args, **kwargs)

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            return await function(*args, **kwargs)

        wrapper = functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)
        wrapper.__name__ = name_of(function)
    vars(wrapper)["tool_options"] = options
    return wrapper


def _options_of(function: Callable[..., Any]) -> Options:
    # A partial of a tool that needs confirmation needs it too, and so does an object whose __call__ does.
    if isinstance(function, functools.partial):
        inherited = _options_of(function.func)
    else:
        inherited = getattr(type(function).__call__, "tool_options", Options())
    return getattr(function, "tool_options", inherited)


def _innermost(function: Callable[..., Any]) -> Callable[..., Any]:
    return _innermost(function.func) if isinstance(function, functools.partial) else function


def name_of(function: Callable[..., Any]) -> str:
    inner = _innermost(function)
    return str(getattr(function, "__name__", None) or getattr(inner, "__name__", type(inner).__name__))


@dataclass(frozen=True, slots=True)
class Tool:
    function: Callable[..., Any]
    name: str
    signature: "Signature | GivenSchema"
    schema: Json
    options: Options
    is_async: bool


def toolbox(functions: object) -> dict[str, Tool]:
    if not isinstance(functions, Iterable) or isinstance(functions, str):
        raise DefinitionError("tools must be a list of functions, such as tools=[search].")
    tools: dict[str, Tool] = {}
    for function in functions:
        made = _make_tool(function)
        if made.name in tools or made.name == SEND_MESSAGE:
            cure = "Give its server a prefix=" if hasattr(function, "tool_parameters") else "Rename one"
            raise UsageError(f"The agent already has a tool called {made.name}. {cure}, or leave it out.")
        tools[made.name] = made
    return tools


_signatures: "weakref.WeakKeyDictionary[Any, Signature | GivenSchema]" = weakref.WeakKeyDictionary()


def _make_tool(function: Any) -> Tool:
    from .signatures import GivenSchema, Signature  # loads pydantic

    if not callable(function):
        raise DefinitionError(f"A tool must be a function, not {type(function).__name__}. Pass it uncalled.")
    name, inner = name_of(function), _innermost(function)
    if NOT_IN_A_NAME.search(name) or not 0 < len(name) <= LONGEST_NAME:
        raise DefinitionError(
            f"Endpoints refuse the tool name {name!r}. Define it with `def`, and name it with up to 64 ASCII "
            "letters, digits and underscores."
        )
    unwrapped = inspect.unwrap(inner)
    if inspect.isgeneratorfunction(unwrapped) or inspect.isasyncgenfunction(unwrapped):
        raise DefinitionError(f"The tool {name} is a generator. Return its result instead of yielding it.")
    # Many agents share one function, and building its validator takes milliseconds.
    shareable = inspect.isfunction(function)
    signature = _signatures.get(function) if shareable else None
    if signature is None:
        doc, parameters = inspect.getdoc(inner) or "", getattr(inner, "tool_parameters", None)
        if parameters is None:
            signature = Signature(name, function, doc)
        else:
            signature = GivenSchema(name, function, doc, parameters)
        if shareable:
            _signatures[function] = signature
    schema = function_schema(name, signature.description or name, signature.schema)
    return Tool(
        function, name, signature, schema, _options_of(function), inspect.iscoroutinefunction(function)
    )


def function_schema(name: str, description: str, parameters: Json) -> Json:
    function = {"name": name, "description": description, "parameters": parameters}
    schema: Json = for_log({"type": "function", "function": function})
    return schema
