"""Answering a tool use: its arguments are checked, then come the guards, the tool and the hooks."""

from collections.abc import Callable, Iterable

from pydantic import BaseModel

from devloop_core.assistant.clipping import clipped
from devloop_core.assistant.messages import ToolMessage, ToolUse
from devloop_core.assistant.plugins import AgentPlugin
from devloop_core.assistant.running import Emit
from devloop_core.assistant.tools.tool import MOST_OUTPUT, Tool, ToolFailure
from devloop_core.errors import Plugin


class Toolbox:
    def __init__(self, tools: Iterable[Tool], plugins: Iterable[AgentPlugin]) -> None:
        self._plugins = tuple(plugins)
        self._tools: dict[str, Tool] = {}
        self._owners: dict[str, str] = {}
        for tool in tools:
            if tool.name in self._tools:
                raise ValueError(f"Two tools are named {tool.name}.")
            self._tools[tool.name] = tool
        for plugin in self._plugins:
            for tool in plugin.tools:
                if tool.name in self._tools:
                    raise Plugin(plugin.name, f"there already is a tool named {tool.name}")
                self._tools[tool.name] = tool
                self._owners[tool.name] = plugin.name
        self.specs = tuple(tool.spec for tool in self._tools.values())

    async def answer(self, use: ToolUse, record: Callable[[ToolMessage], None], emit: Emit) -> None:
        """Whatever goes wrong is the model's to read, except a plugin's failure, which is raised.

        A use that has no recorded answer after an exception was not run.
        """
        await emit(use)
        try:
            tool, arguments = await self._admitted(use)
        except ToolFailure as refusal:
            output, failed = str(refusal), True
        else:
            try:
                output, failed = await self._outcome(tool, arguments)
            except BaseException:
                # Any output is withheld: the hook that failed may have been there to censor it.
                cut = "The run was stopped during this call. It may have had some or all effect."
                record(ToolMessage(use.id, cut, failed=True))
                raise
        # A file name that is not UTF-8 holds surrogates, which no request could carry.
        sendable = clipped(output, MOST_OUTPUT).encode(errors="replace").decode()
        message = ToolMessage(use.id, sendable or "(no output)", failed)
        record(message)
        await emit(message)

    async def _admitted(self, use: ToolUse) -> tuple[Tool, BaseModel]:
        tool = self._tools.get(use.name)
        if tool is None:
            known = ", ".join(self._tools) or "none"
            raise ToolFailure(f"There is no tool named {use.name}. The tools are: {known}.")
        arguments = tool.parse(use.arguments)
        for plugin in self._plugins:
            objection = await plugin.objection(tool.name, arguments.model_dump())
            if objection is not None:
                raise ToolFailure(f"Blocked by {plugin.name}: {objection}")
        return tool, arguments

    async def _outcome(self, tool: Tool, arguments: BaseModel) -> tuple[str, bool]:
        try:
            output, failed = await tool.run(arguments), False
        except ToolFailure as failure:
            output, failed = str(failure), True
        except (Exception, SystemExit) as error:
            if tool.name in self._owners:
                raise Plugin(self._owners[tool.name], error) from error
            output, failed = f"{type(error).__name__}: {error}", True
        for plugin in self._plugins:
            output = await plugin.revised(tool.name, arguments.model_dump(), output)
        return output, failed
