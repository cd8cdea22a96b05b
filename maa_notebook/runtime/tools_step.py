"""A step that runs one reply's tool calls, in the order in which the model wrote them."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from ..core import events as ev
from ..core.agent_state import OpenCall
from ..core.errors import MaaError, describe
from ..core.history import parse_arguments
from ..core.names import unknown_name
from ..core.permissions import verdict
from ..core.secrets import loggable
from ..core.text import LONGEST_TEXT, clip
from . import mail_tool
from .confirmations import Desk
from .loops import FAILURES, raise_if_cancelled
from .printing import Capture
from .run import Draft, Outcome, Run
from .tool_results import result_of
from .tools import SEND_MESSAGE, Tool

Until = Callable[[Callable[[], bool]], Awaitable[bool]]


class ToolsStep:
    def __init__(self, run: Run, desk: Desk, until: Until) -> None:
        self._run, self._desk, self._until = run, desk, until
        self._name, self._tools = run.agent.name, run.seat.tools
        self._pending = list(run.agent.calls.values())
        run.calls = tuple(pending.call for pending in self._pending)
        run.note(ev.BatchStarted(self._name))

    async def execute(self) -> None:
        # Ask about the whole batch at once, so that a person can answer it in one go.
        for pending in self._pending:
            self._ask_if_needed(pending)
        for pending in self._pending:
            outcome = await self._outcome(pending)
            if outcome is not None:
                if pending.answer and pending.answer.arguments and outcome.status != "denied":
                    notice = f"A person changed the arguments to {pending.answer.arguments}"
                    outcome = outcome._replace(result=f"{notice}\n{outcome.result}")
                with self._run.log:
                    self._run.check()
                    self._run.close_call(pending.call.id, outcome)

    def _verdict(self, name: str) -> tuple[ev.Policy, str]:
        tool = self._tools.get(name)
        return verdict(
            self._run.log.state, self._name, name, bool(tool and tool.options.require_confirmation)
        )

    def _ask_if_needed(self, pending: OpenCall) -> None:
        call = pending.call
        if pending.asking is None and pending.answer is None and self._verdict(call.name)[0] == "ask":
            tool = self._tools[call.name]
            try:
                tool.signature.bind(call.arguments)
                arguments = parse_arguments(call.arguments)
            except Exception:
                return  # Nobody need confirm a call that cannot run. Its turn will say why.
            self._desk.ask(self._run, call, tool, arguments)

    async def _outcome(self, pending: OpenCall) -> Outcome | None:
        """Return the call's outcome, or None if a message went out, whose event holds the result."""
        run, call = self._run, pending.call
        self._ask_if_needed(pending)  # The rules may have changed during the earlier calls.
        if pending.asking is not None:
            await self._until(lambda: pending.asking is None)
        run.check()
        answer = pending.answer
        decision, why = self._verdict(call.name)
        if answer and not answer.allowed:
            decision, why = "deny", answer.reason
        if decision == "deny":
            return Outcome("denied", f"The call was denied and did not run: {why}")
        try:
            parse_arguments(call.arguments)
            if call.name == SEND_MESSAGE:
                with run.log as state:
                    run.record(mail_tool.send(state, self._name, call))
                return None
            if call.name not in self._tools:
                raise unknown_name("tool", clip(call.name), [SEND_MESSAGE, *self._tools])
            tool = self._tools[call.name]
            args, kwargs = tool.signature.bind((answer and answer.arguments) or call.arguments)
        except Exception as error:
            return _failure(error)
        if decision == "ask" and answer is None:
            return Outcome("denied", "The call was denied and did not run: nobody confirmed it")
        run.record(ev.ToolStarted(self._name, call.id))
        return await self._call(tool, args, kwargs)

    async def _call(self, tool: Tool, args: list[Any], kwargs: dict[str, Any]) -> Outcome:
        run = self._run
        try:
            async with asyncio.timeout(tool.options.timeout):
                if tool.is_async:
                    return await _awaited(lambda: tool.function(*args, **kwargs), run.draft)
                with run.log:
                    run.check()
                    run.thread = thread = _on_thread(
                        lambda: tool.function(*args, **kwargs), run.draft, tool.name
                    )
                outcome = await asyncio.wrap_future(thread)
                run.thread = None
                return outcome
        except TimeoutError:
            return Outcome("timeout", f"The call timed out after {tool.options.timeout:g} seconds.")


def _failure(error: BaseException) -> Outcome:
    hint = "" if isinstance(error, MaaError) else "The tool raised "
    return Outcome("failed", f"Error: {hint}{clip(loggable(describe(error)), LONGEST_TEXT)}")


async def _awaited(call: Callable[[], Awaitable[object]], draft: Draft) -> Outcome:
    try:
        with Capture(draft):
            return Outcome("done", *result_of(await call()))
    except (*FAILURES, KeyboardInterrupt) as error:
        raise_if_cancelled(error)
        return _failure(error)


def _on_thread(call: Callable[[], object], draft: Draft, name: str) -> Future[Outcome]:
    """Start `call` on a daemon thread. A pool would queue behind stuck tools and wait for them at exit."""
    outcome: Future[Outcome] = Future()
    outcome.set_running_or_notify_cancel()  # From now on it cannot be cancelled, like its thread.
    loop = asyncio.get_running_loop()

    def work() -> None:
        try:
            with Capture(draft):
                value = call()
                if inspect.iscoroutine(value):  # an async function under a plain decorator
                    value = asyncio.run_coroutine_threadsafe(value, loop).result()
                result = Outcome("done", *result_of(value))
        except BaseException as error:
            result = _failure(error)
        outcome.set_result(result)

    threading.Thread(
        target=contextvars.copy_context().run, args=(work,), name=f"tool {name}", daemon=True
    ).start()
    return outcome
