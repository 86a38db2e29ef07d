"""What a scripted model is asked, and what it can answer."""

from dataclasses import dataclass, field

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 40, 20


@dataclass(frozen=True)
class Request:
    model: str
    prompt: str
    """All that the user said, with whatever the program added to it."""
    turn: int
    """How often the model has already answered in this conversation."""
    tools: list[str]
    results: list[str]
    """The output of every tool call so far."""
    body: dict = field(repr=False)
    path: str = ""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    """With names in lower case."""
    port: int = 0
    """The client's own, which tells one connection from another."""


class Tool:
    def __init__(self, name, /, **input):
        self.name = name
        self.input = input


@dataclass(frozen=True)
class Stop:
    """Among an answer's parts: why the model stopped, such as "refusal" or "max_tokens"."""

    reason: str


@dataclass(frozen=True)
class HttpError:
    status: int
    message: str = "Scripted failure."
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """An answer that is sent as it is, for what no wire would write."""

    body: str
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict[str, str] = field(default_factory=dict)


Answer = str | Tool | list[str | Tool | Stop] | HttpError | Raw
