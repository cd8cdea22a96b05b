"""Stand-ins for a model. They know nothing of the module but what the tools return."""

import ast
import re

from ...core.frozen import Json
from ...core.text import count
from ..scripting import Conversation, call, calling, send
from .roles import LEAD, TESTERS
from .tools import functions_of


def lead(seen: Conversation) -> str | Json:
    if not (reads := seen.calls("read_module")):
        return calling(call("read_module"))
    if not (functions := list(_functions_in(reads[0].result))):
        return f"I found no function to test. read_module gave: {reads[0].result}"
    shares = {name: functions[index :: len(TESTERS)] for index, name in enumerate(TESTERS[: len(functions)])}
    if not seen.calls("send_message"):
        quoted = {name: ", ".join(f"`{function}`" for function in share) for name, share in shares.items()}
        return calling(*(send(name, f"Please test {share}, and report.") for name, share in quoted.items()))
    if silent := [name for name in shares if not seen.mail(name)]:
        return f"Waiting for {', '.join(silent)}."
    reports = "\n\n".join(seen.mail(name)[-1].text for name in shares)
    failing, untested = (re.findall(rf"(?m)^(`\w+`) {state}", reports) for state in ("fails", "is untested"))
    verdicts = [f"**Bug in {name}.**" for name in failing] + [f"**No result for {n}.**" for n in untested]
    return f"{' '.join(verdicts) or '**No bug found.**'}\n\n{reports}"


def tester(seen: Conversation) -> str | Json:
    if not (request := seen.unanswered(LEAD)):
        tested = dict.fromkeys(f"`{run.arguments['function']}`" for run in seen.calls("run_tests"))
        return f"I have reported on {', '.join(tested)}." if tested else f"My work comes from {LEAD}."
    text, work = request
    if not (reads := work.calls("read_module")):
        return calling(call("read_module"))
    functions = _functions_in(reads[0].result)
    if not (mine := [name for name in functions if re.search(rf"\b{name}\b", text)]):
        return calling(send(LEAD, "Your message names no function that I can find in the module."))
    if not (runs := work.calls("run_tests")):
        return calling(*(call("run_tests", function=name) for name in mine))
    findings = (_finding(functions[run.arguments["function"]], run.result) for run in runs)
    return calling(send(LEAD, "\n\n".join(findings)))


def _functions_in(source: str) -> dict[str, ast.FunctionDef]:
    try:
        return functions_of(source)
    except SyntaxError:  # also the text of a denied or failed call
        return {}


def _finding(function: ast.FunctionDef, result: str) -> str:
    passed, failed = (re.findall(rf"(?m)^{word} (.*)", result) for word in ("PASS", "FAIL"))
    tests = count(len(passed) + len(failed), "test")
    if not failed:
        return f"`{function.name}` passes {tests}." if passed else f"`{function.name}` is untested. {result}"
    failures = "\n".join(f"- `{failure}`" for failure in failed)
    code = f"Its code, from line {function.lineno}:\n\n```python\n{ast.unparse(function)}\n```"
    return f"`{function.name}` fails {len(failed)} of {tests}:\n\n{failures}\n\n{code}"
