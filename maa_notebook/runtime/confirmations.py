"""Tool calls that wait for a yes."""

import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from ..core import events as ev
from ..core.errors import DefinitionError, StateError, describe
from ..core.frozen import Json, for_log, snapshot
from ..core.permissions import verdict
from ..core.replies import ToolCall
from ..core.spelling import Strict, spelled
from ..core.text import checked_text, clip, html_table
from .clock import Alarm, Stopwatch
from .log import Log, Unsubscribe
from .loops import FAILURES, raise_if_cancelled, report_failure, spawn
from .run import Run, current_run
from .tools import Tool

Handler = Callable[["Confirmation"], bool | Awaitable[bool | None] | None]
NOBODY_WATCHING = (
    "it needs confirmation and nobody is watching. To allow it, display env.widget(), "
    "register env.on_confirm(fn) or set env.permissions"
)


@spelled
class Confirmation(Strict):
    """One pending call. It takes one answer."""

    def __init__(self, log: Log, asked: ev.ConfirmationAsked, tool: Tool) -> None:
        self._log, self._asked, self._tool = log, asked, tool

    @property
    def id(self) -> int:
        return self._asked.id

    @property
    def agent(self) -> str:
        return self._asked.agent

    @property
    def tool(self) -> str:
        return self._asked.tool

    @property
    def arguments(self) -> Json:
        return self._asked.arguments

    @property
    def pending(self) -> bool:
        return self.id in self._log.state.confirmations

    def allow(self, arguments: Json | None = None, remember: bool = False) -> None:
        """Let the call run, with `arguments` if given. `remember` allows later ones too."""
        edited = None
        if arguments is not None:
            if not isinstance(arguments, dict):
                raise DefinitionError(f"arguments must be a dict, not {type(arguments).__name__}.")
            text = json.dumps(snapshot(arguments, "The arguments"), ensure_ascii=False)
            self._tool.signature.bind(text)
            edited = None if text == json.dumps(self.arguments, ensure_ascii=False) else text
        self._answer(True, "", edited, remember)

    def deny(self, reason: str | None = None, remember: bool = False) -> None:
        """Refuse the call. The model reads `reason`. `remember` denies later ones."""
        self._answer(
            False, checked_text(reason or "", "The reason").strip() or "a person said no", None, remember
        )

    def _answer(self, allowed: bool, reason: str, arguments: str | None, remember: bool) -> None:
        with self._log:
            if not self.pending:
                raise StateError(
                    f"{self.agent}'s call of {self.tool} no longer waits: it was answered, timed out or "
                    "interrupted. See env.confirmations for those that do."
                )
            self._log.append(
                ev.ConfirmationAnswered(self.agent, self.id, self._asked.call, allowed, reason, arguments)
            )
            if remember:
                self._log.append(ev.PermissionChanged(self.agent, self.tool, "allow" if allowed else "deny"))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.arguments.items())
        return f"<Confirmation: {self.agent} wants to call {self.tool}({clip(arguments, 200)})>"

    def _repr_html_(self) -> str:
        return html_table(f"{self.agent} wants to call {self.tool}", self.arguments.items())


@dataclass(slots=True)
class _Case:
    confirmation: Confirmation
    witnessed: bool = False  # someone could have answered, so only the timeout denies it unasked
    waited: Stopwatch = field(default_factory=Stopwatch)


class Desk:
    """Asks for confirmations, and answers those that a rule, the timeout or an empty room decides."""

    def __init__(self, log: Log, wake: Callable[[], None]) -> None:
        self._log, self._wake = log, wake
        self._cases: dict[int, _Case] = {}
        self._handlers: dict[object, Handler] = {}
        self._front_ends: dict[object, bool] = {}
        self._alarm = Alarm(wake)

    @property
    def confirmations(self) -> list[Confirmation]:
        with self._log as state:
            return [self._cases[number].confirmation for number in state.confirmations]

    @property
    def handlers(self) -> list[Handler]:
        return list(self._handlers.values())

    @property
    def watched(self) -> bool:
        return bool(self._front_ends)

    def set_front_end(self, key: object, *, connected: bool, expected: bool) -> None:
        with self._log:
            self._front_ends.pop(key, None)
            if connected or expected:
                self._front_ends[key] = connected
        self._wake()

    def add_handler(self, handler: Handler) -> Unsubscribe:
        if not callable(handler):
            raise DefinitionError(
                f"on_confirm takes a function of the confirmation, not {type(handler).__name__}."
            )
        key = object()
        self._handlers[key] = handler
        for confirmation in self.confirmations:
            self._consult(handler, confirmation)

        def unsubscribe() -> None:
            self._handlers.pop(key, None)

        return unsubscribe

    def ask(self, run: Run, call: ToolCall, tool: Tool, arguments: Json) -> None:
        with self._log:
            asked = ev.ConfirmationAsked(
                run.agent.name, len(self._log.events), call.id, call.name, for_log(arguments)
            )
            confirmation = Confirmation(self._log, asked, tool)
            run.record(asked)
            self._cases[asked.id] = _Case(confirmation)
        for handler in self.handlers:
            self._consult(handler, confirmation)

    def review(self) -> None:
        """Decide what can be decided, and set the clocks. Runs on the loop after every change."""
        self._alarm.clear()
        if not self._cases:
            return
        with self._log as state:
            timeout = state.settings.confirm_timeout
            for case in self._cases.values():
                case.waited.tick(running=state.pause is None)
                case.witnessed = case.witnessed or bool(self._handlers) or any(self._front_ends.values())
                if case.confirmation.pending:
                    self._decide(case)
            self._cases = {number: self._cases[number] for number in state.confirmations}
            if self._cases and timeout is not None and state.pause is None:
                left = timeout - max(case.waited.elapsed for case in self._cases.values())
                self._alarm.set(left)

    def _decide(self, case: _Case) -> None:
        state, confirmation = self._log.state, case.confirmation
        decision, why = verdict(state, confirmation.agent, confirmation.tool, needs_confirmation=True)
        timeout = state.settings.confirm_timeout
        if decision == "allow":
            confirmation.allow()
        elif decision == "deny":
            confirmation.deny(why)
        elif state.pause is None:
            if not (case.witnessed or self._front_ends):
                confirmation.deny(NOBODY_WATCHING)
            elif timeout is not None and case.waited.elapsed >= timeout:
                confirmation.deny(f"the confirmation timed out, with no answer in {timeout:g} seconds")

    def _consult(self, handler: Handler, confirmation: Confirmation) -> None:
        def act(answer: object) -> None:
            if isinstance(answer, bool) and confirmation.pending:
                confirmation.allow() if answer else confirmation.deny("the on_confirm handler said no")

        def fail(error: BaseException) -> None:
            report_failure("An on_confirm handler")
            if confirmation.pending:
                confirmation.deny(clip(f"the on_confirm handler failed with {describe(error)}", 1000))

        async def act_later(answer: Awaitable[object], run: Run | None) -> None:
            current_run.set(run)  # The step waits for this handler, which must not wait for the step.
            try:
                act(await answer)
            except FAILURES as error:
                raise_if_cancelled(error)
                fail(error)

        if confirmation.pending:
            try:
                answer = handler(confirmation)
                if inspect.isawaitable(answer):
                    spawn(act_later(answer, current_run.get()), "An on_confirm handler")
                else:
                    act(answer)
            except FAILURES as error:
                fail(error)
