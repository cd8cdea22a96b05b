"""Recognise a tool call that a model wrote as text, as when its server cannot parse the model's format."""

import re
from collections.abc import Collection

_NAME = r"(?P<name>[\w-]{1,64})"
_TOOL_KEY = r"""["'](?:name|tool|tool_name|function|function_name|action)["']\s*:\s*["'](?:functions\.)?"""
# A tool's schema has "parameters" too.
_ARGUMENTS_KEY = (
    r"""["'](?:arguments|parameters|args|params|input|tool_input|action_input)["']\s*:"""
    r"""(?!\s*\{\s*["'](?:type["']\s*:\s*["']object|properties))"""
)
_MARKUP = (
    r"<tool_call>|<function_call>|\[TOOL_CALLS\]|\[TOOL_REQUEST\]|<\|python_tag\|>|<\|tool_call\w*\|?>"
    r"|<｜tool▁(?:sep|call▁begin)｜>|<function[= ]|<(?:\S{1,12})?invoke "
    r"|<tool_use>\s*<name>|✿FUNCTION✿:|to=functions\.|default_api[.:]|```tool_\w+"
)
_FORMS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"""{_TOOL_KEY}{_NAME}["']\s*,\s*(?:"id"\s*:[^,]{{1,80}},\s*)?{_ARGUMENTS_KEY}""",
        rf"""\{{\s*{_ARGUMENTS_KEY}(?s:.{{0,2000}}?){_TOOL_KEY}{_NAME}["']\s*\}}""",
        rf"""(?:{_MARKUP})[\s\[{{]*(?:{_TOOL_KEY}|name=["']|functions\.|call:|print\(|)(?![<\w]+[=.]){_NAME}""",
        rf"^Action: *{_NAME}\s+Action Input:",
    )
]
_CALL_ON_A_LINE = re.compile(rf"""^[\[`]?(?:functions\.)?{_NAME}\((?:\w+ ?=|["'{{)])""", re.MULTILINE)
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


def tool_called_in(text: str, tools: Collection[str]) -> str | None:
    """Return the first of `tools` that `text` tries to call, and does not just mention or use in code."""
    if not any(name in text for name in tools):
        return None
    found = [match for form in _FORMS for match in form.finditer(text)]
    found += _CALL_ON_A_LINE.finditer(_CODE_BLOCK.sub(_unless_a_program, text.strip()))
    return next((match["name"] for match in found if match["name"] in tools), None)


def _unless_a_program(block: re.Match[str]) -> str:
    is_all_there_is = block.span() == (0, len(block.string)) and block[0].count("\n") <= 2
    return block[0] if is_all_there_is else ""
