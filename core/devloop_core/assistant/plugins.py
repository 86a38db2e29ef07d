"""Plugins: tools and hooks from other packages."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from typing import Any

from devloop_core.assistant.tools.tool import Tool
from devloop_core.errors import Plugin

GROUP = "devloop_tui.plugins"

_Verdict = str | None | Awaitable[str | None]


@dataclass(frozen=True, slots=True)
class AgentPlugin:
    """Hooks may be async, and see every tool's validated arguments.

    One that raises ends the run with the `Plugin` error.
    """

    name: str
    tools: Sequence[Tool] = ()
    guard: Callable[[str, dict[str, Any]], _Verdict] | None = None
    """Gets a tool's name and arguments before it runs. Returns why it may not, or None."""
    after: Callable[[str, dict[str, Any], str], _Verdict] | None = None
    """Gets the same and the output. Returns what the model sees instead, or None."""

    def for_reading(self) -> "AgentPlugin":
        return replace(self, tools=[tool for tool in self.tools if tool.read_only])

    async def objection(self, tool: str, arguments: dict[str, Any]) -> str | None:
        return await self._call(self.guard, tool, arguments)

    async def revised(self, tool: str, arguments: dict[str, Any], output: str) -> str:
        revision = await self._call(self.after, tool, arguments, output)
        return output if revision is None else revision

    async def _call(self, hook: Callable[..., _Verdict] | None, *arguments: object) -> str | None:
        try:
            answer = hook(*arguments) if hook else None
            verdict = await answer if inspect.isawaitable(answer) else answer
        except (Exception, SystemExit) as error:
            raise Plugin(self.name, error) from error
        # A guard's False could mean either "no objection" or "not allowed".
        if verdict is not None and not isinstance(verdict, str):
            raise Plugin(self.name, f"a hook returned {verdict!r}, which is neither text nor None")
        return verdict


def installed_plugins() -> list[AgentPlugin]:
    """By name. One that cannot be loaded is an error, because it may have been a guard."""
    plugins = []
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        try:
            found = entry.load()
            plugin = found() if callable(found) else found
        except (Exception, SystemExit) as error:
            raise Plugin(entry.name, error) from error
        if not isinstance(plugin, AgentPlugin):
            raise Plugin(entry.name, f"{entry.value} is not an AgentPlugin")
        if not all(isinstance(tool, Tool) for tool in plugin.tools):
            raise Plugin(entry.name, "each of its tools must be a Tool")
        plugins.append(plugin)
    return plugins
