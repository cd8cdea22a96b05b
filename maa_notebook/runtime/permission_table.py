"""`env.permissions`."""

from collections.abc import Iterator, Mapping, MutableMapping

from ..core.errors import DefinitionError, UnknownName, UsageError
from ..core.events import Permission, PermissionChanged
from ..core.names import EVERYONE, unknown_name
from ..core.spelling import suggest
from ..core.state import State
from ..core.text import html_table
from .log import Log
from .tools import SEND_MESSAGE

Key = tuple[str, str]


def check_spelling(state: State, agent: str | None, tool: str | None) -> None:
    """Refuse a rule that would silently match nothing. One for a team that is yet to be built passes."""
    if agent is not None and state.agents:
        state.agent(agent)
    tools = {SEND_MESSAGE, *(name for known in state.agents.values() for name in known.profile.tools)}
    if tool == EVERYONE or (
        tool is not None and tool not in tools and suggest(tool.lower(), tools, cutoff=0.8)
    ):
        raise unknown_name("tool", tool, sorted(tools))


class PermissionTable(MutableMapping[Key, Permission]):
    """`permissions[agent, tool]` is "allow" or "deny". The agent "*" is everyone, and any deny wins."""

    def __init__(self, log: Log) -> None:
        self._log, self._rules = log, log.state.permissions

    def __getitem__(self, key: Key) -> Permission:
        if key not in self._rules:
            raise UnknownName(
                f"There is no rule for {key!r}. Set one with env.permissions[agent, tool] = 'allow'."
            )
        return self._rules[key]

    def __setitem__(self, key: Key, value: Permission) -> None:
        with self._log:
            self._check(key, value)
            if self._rules.get(key) != value:
                self._log.append(PermissionChanged(*key, value))

    def __delitem__(self, key: Key) -> None:
        with self._log:
            self[key]
            self._log.append(PermissionChanged(*key, None))

    def __iter__(self) -> Iterator[Key]:
        return iter(list(self._rules))

    def __len__(self) -> int:
        return len(self._rules)

    def replace(self, rules: Mapping[Key, Permission]) -> None:
        """Make these the only rules, or change nothing if one is bad."""
        if not isinstance(rules, Mapping):
            raise DefinitionError("permissions must be a dict, such as {('alice', 'publish'): 'allow'}.")
        with self._log:
            rules = dict(rules)
            for key, value in rules.items():
                self._check(key, value)
            for key in self._rules.keys() - rules.keys():
                del self[key]
            self.update(rules)

    def _check(self, key: Key, value: Permission) -> None:
        if not (isinstance(key, tuple) and len(key) == 2 and all(isinstance(part, str) for part in key)):
            raise DefinitionError(
                "A rule names an agent and a tool: env.permissions['alice', 'publish'] = 'allow'."
            )
        if value not in ("allow", "deny"):
            raise UsageError(
                f"A permission is 'allow' or 'deny', not {value!r}. To be asked again, `del` the rule."
            )
        if key not in self._rules:
            check_spelling(self._log.state, None if key[0] == EVERYONE else key[0], key[1])

    def __copy__(self) -> dict[Key, Permission]:
        return dict(self._rules)

    def __repr__(self) -> str:
        return repr(self._rules)

    def _repr_html_(self) -> str:
        return html_table(
            "Permissions", [(*key, value) for key, value in self.items()], ("Agent", "Tool", "Rule")
        )
