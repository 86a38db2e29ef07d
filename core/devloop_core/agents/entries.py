"""What a transcript is made of, whichever agent wrote it. The text is raw: draw it with care."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Said:
    text: str


@dataclass(frozen=True, slots=True)
class Delta(Said):
    """A piece of a message, for decoders only: a page joins neighbouring ones into a `Said`."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """`subject` is one line, such as a path or a command. `detail` is the whole input."""

    id: str
    name: str
    subject: str
    detail: str


@dataclass(frozen=True, slots=True)
class ToolResult:
    """The answer to the `ToolCall` with the same `id`."""

    id: str
    output: str
    failed: bool


@dataclass(frozen=True, slots=True)
class Notice:
    """Something about the call that the model did not say: a retry, a limit, a folded line."""

    text: str


Entry = Said | ToolCall | ToolResult | Notice
