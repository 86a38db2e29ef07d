"""Noticing that a server dropped part of a conversation without saying so, as Ollama does."""

import re

from devloop_core.assistant.messages import AssistantMessage, Message, ToolMessage, UserMessage
from devloop_core.assistant.streaming import Notice, Request
from devloop_core.loop.values import Usage

_WORD = re.compile(r"[^\W_]+")
_SMALLEST_WINDOW = 2048


class TruncationWatch:
    """Compares the tokens that a server says it read with what it was sent. Speaks up once."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._previous: Request | None = None
        self._previously_read = 0
        self._told = False

    def check(self, request: Request, usage: Usage) -> Notice | None:
        read = usage.input_tokens + usage.cached_tokens
        if self._told or not read:
            return None
        self._told = _too_few(read, request) or self._shrank(read, request)
        self._previous, self._previously_read = request, read
        if not self._told:
            return None
        return Notice(
            f"{self._model} read only {read:,} tokens of a longer conversation, so its server "
            "seems to drop the oldest messages. With Ollama, restart it as "
            "`OLLAMA_CONTEXT_LENGTH=32768 ollama serve`, and give the agent that context_window."
        )

    def _shrank(self, read: int, request: Request) -> bool:
        """The conversation only grew, yet the server read less of it."""
        before = self._previous
        if before is None or self._previously_read < _SMALLEST_WINDOW // 2:
            return False
        count = len(before.messages)
        start = (request.system, request.tools, request.messages[:count])
        # At a user's message, chat templates rightly drop the reasoning of earlier turns.
        return (
            read < self._previously_read
            and start == (before.system, before.tools, before.messages)
            and not any(isinstance(message, UserMessage) for message in request.messages[count:])
        )


def _too_few(read: int, request: Request) -> bool:
    """A word takes at least a token, whereas characters per token vary too much to go by."""
    texts = (request.system, *map(_text, request.messages))
    words = sum(word.isascii() for text in texts for word in _WORD.findall(text))
    return words > _SMALLEST_WINDOW and read < 0.9 * words


def _text(message: Message) -> str:
    if isinstance(message, AssistantMessage):
        return " ".join((message.text, *(call.arguments for call in message.tool_uses)))
    return message.output if isinstance(message, ToolMessage) else message.text
