"""A tool: an async function that a model can call."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from devloop_core.assistant.streaming import ToolSpec
from devloop_core.assistant.structured import explained

MOST_OUTPUT = 30_000
"""The characters of one tool's output that reach the model."""


class ToolFailure(Exception):
    """Raised by a tool to tell the model what went wrong. The run goes on."""


class Tool:
    """The function's name, docstring and signature are what the model is told.

    With a pydantic model as `arguments`, the function gets one instance of that instead.
    Only a tool marked `read_only` is given to a role that may not write.
    """

    def __init__(
        self,
        function: Callable[..., Awaitable[object]],
        arguments: type[BaseModel] | None = None,
        *,
        name: str = "",
        description: str = "",
        read_only: bool = False,
    ) -> None:
        self.name = name or function.__name__
        self.read_only = read_only
        self._function = function
        self._takes_model = arguments is not None
        self._model = arguments or _model_of(function, self.name)
        description = description or inspect.getdoc(function) or ""
        self.spec = ToolSpec(self.name, description, self._model.model_json_schema())

    def parse(self, arguments: str) -> BaseModel:
        """Raises ToolFailure. Some servers send no text at all for a call without arguments."""
        try:
            return self._model.model_validate_json(arguments.strip() or "{}")
        except ValidationError as error:
            raise ToolFailure(f"Invalid arguments for {self.name}: {explained(error)}") from error

    async def run(self, arguments: BaseModel) -> str:
        function = self._function
        output = await (function(arguments) if self._takes_model else function(**dict(arguments)))
        return "" if output is None else str(output)


def _model_of(function: Callable[..., object], name: str) -> type[BaseModel]:
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {
        key: (hints.get(key, Any), ... if given.default is given.empty else given.default)
        for key, given in inspect.signature(function).parameters.items()
    }
    # A misspelt optional argument must not be dropped in silence.
    return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
