"""The built-in agent, as a library. Its errors are in `devloop_core.errors`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from devloop_core.assistant.agent import Agent
    from devloop_core.assistant.coding import coding_agent, project_instructions
    from devloop_core.assistant.plugins import AgentPlugin
    from devloop_core.assistant.providers.provider import Provider
    from devloop_core.assistant.retry import Backoff, Retry, RetryStrategy
    from devloop_core.assistant.tools.tool import Tool, ToolFailure
    from devloop_core.assistant.tools.workspace import workspace_tools

__all__ = [
    "Agent",
    "AgentPlugin",
    "Backoff",
    "Provider",
    "Retry",
    "RetryStrategy",
    "Tool",
    "ToolFailure",
    "coding_agent",
    "project_instructions",
    "workspace_tools",
]

_HOMES = {
    "Agent": "agent",
    "AgentPlugin": "plugins",
    "Backoff": "retry",
    "Provider": "providers.provider",
    "Retry": "retry",
    "RetryStrategy": "retry",
    "Tool": "tools.tool",
    "ToolFailure": "tools.tool",
    "coding_agent": "coding",
    "project_instructions": "coding",
    "workspace_tools": "tools.workspace",
}


def __getattr__(name: str) -> object:
    # Imported on first use: httpx and pydantic would slow the start of every command.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
