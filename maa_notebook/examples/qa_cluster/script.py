"""Stand-ins for a model. They know nothing of the module but what the tools return."""

import ast
import re

from ...core.frozen import Json
from ...core.text import count
from ..scripting import Conversation, call, calling, send
from .roles import LEAD, TESTERS
from .runner import STRAY, Function, functions_of

_FINDING = re.compile(r"(?m)^`([\w.]+)` (passes|fails|is untested)")
_STRAY = re.compile(rf"(?m)\n*^(FAIL|SKIP) (\S+) {re.escape(STRAY)}.*")


def lead(history: Conversation) -> str | Json:
    seen = history.since_instruction()
    if not (reads := seen.calls("read_module")):
        return calling(call("read_module"))
    if not (functions := list(_functions_in(reads[0].result))):
        return f"I found no function to test. read_module gave: {reads[0].result}"
    shares = {name: functions[index :: len(TESTERS)] for index, name in enumerate(TESTERS[: len(functions)])}
    if not (requests := seen.calls("send_message")):
        quoted = {name: ", ".join(f"`{function}`" for function in share) for name, share in shares.items()}
        return calling(*(send(name, f"Please test {share}, and report.") for name, share in quoted.items()))
    reports = {name: mail.text for name in shares for mail in seen.mail(name)}
    reports |= {sent.arguments["recipient"]: sent.result for sent in requests if sent.failed}
    if silent := [name for name in shares if name not in reports]:
        return f"Waiting for {', '.join(silent)}."
    return _final_report(functions, "\n\n".join(reports[name] for name in shares))


def _final_report(functions: list[str], reports: str) -> str:
    """A function counts as sound only if a tester says so. Silence is no result."""
    findings = _FINDING.findall(reports)
    failing = dict.fromkeys(name for name, state in findings if state == "fails")
    sound = {name for name, _ in findings} - {name for name, state in findings if state != "passes"}
    strays = {found[0].strip(): found for found in _STRAY.finditer(reports)}  # Each tester saw the same ones.
    verdicts = [
        *(f"**Bug in `{name}`.**" for name in failing),
        *(f"**Bug found by `{stray[2]}`.**" for stray in strays.values() if stray[1] == "FAIL"),
        *(f"**No result for `{name}`.**" for name in functions if name not in sound and name not in failing),
        *(f"**No result for `{stray[2]}`.**" for stray in strays.values() if stray[1] == "SKIP"),
    ]
    return "\n\n".join([" ".join(verdicts) or "**No bug found.**", _STRAY.sub("", reports), *strays])


def tester(seen: Conversation) -> str | Json:
    if not (request := seen.unanswered(seen.mail(LEAD), LEAD)):
        tested = dict.fromkeys(f"`{run.arguments.get('function')}`" for run in seen.calls("run_tests"))
        return f"I have reported on {', '.join(tested)}." if tested else f"My work comes from {LEAD}."
    text, work = request
    if not (reads := work.calls("read_module")):
        return calling(call("read_module"))
    functions = _functions_in(reads[0].result)
    named = re.findall(r"`([\w.]+)`", text) or re.findall(r"\w+(?:\.\w+)*", text)
    if not (mine := [name for name in dict.fromkeys(named) if name in functions]):
        return calling(send(LEAD, "Your message names no function that I can find in the module."))
    if not (runs := work.calls("run_tests")):
        return calling(*(call("run_tests", function=name) for name in mine))
    findings = [_finding(run.arguments["function"], run.result, functions) for run in runs]
    strays = dict.fromkeys(found[0].strip() for run in runs for found in _STRAY.finditer(run.result))
    return calling(send(LEAD, "\n\n".join([*findings, *strays])))


def _functions_in(source: str) -> dict[str, Function]:
    try:
        return functions_of(source)
    except (SyntaxError, ValueError):  # also the text of a denied or failed call
        return {}


def _finding(name: str, result: str, functions: dict[str, Function]) -> str:
    lines = [line for line in result.splitlines() if not re.match(rf"\w+ \S+ {re.escape(STRAY)}", line)]
    trouble = [line for line in lines if not line.startswith("PASS ")]
    tests = count(len(lines), "test")
    if lines and not trouble:
        return f"`{name}` passes {tests}."
    if not (failures := sum(line.startswith("FAIL ") for line in lines)) or name not in functions:
        return f"`{name}` is untested{' in part' if trouble != lines else ''}. {' '.join(trouble)}"
    listed = "\n".join(f"- `{line.removeprefix('FAIL ')}`" for line in trouble)
    code = f"Its code, from line {functions[name].lineno}:\n\n```python\n{ast.unparse(functions[name])}\n```"
    return f"`{name}` fails {failures} of {tests}:\n\n{listed}\n\n{code}"
