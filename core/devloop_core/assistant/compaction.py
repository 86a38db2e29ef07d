"""Making a conversation smaller, without a model call and without breaking a tool pair."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from devloop_core.assistant.clipping import clipped
from devloop_core.assistant.messages import (
    AssistantMessage,
    Message,
    Reasoning,
    Text,
    ToolMessage,
    ToolUse,
    UserMessage,
)

DROPPED = UserMessage("[Earlier turns were dropped to save room. Look again at what you need.]")
CARRY_ON = UserMessage("[The conversation was shortened to save room. Carry on with the task.]")

_OLD_OUTPUT = 300


def size(messages: Iterable[Message]) -> int:
    """In characters. Our own notes count for nothing, so that adding one never hides progress."""
    total = 0
    for message in messages:
        if isinstance(message, AssistantMessage):
            total += sum(
                len(part.name) + len(part.arguments)
                if isinstance(part, ToolUse)
                else len(part.text)
                for part in message.parts
            )
        elif isinstance(message, ToolMessage):
            total += len(message.output)
        elif message not in (DROPPED, CARRY_ON):
            total += len(message.text)
    return total


@dataclass(slots=True)
class _Turn:
    """A user's message, or a reply with the answers to its tool uses: it stays or goes whole."""

    messages: list[Message]
    pinned: bool


def pinned_size(messages: Sequence[Message], task: Message | None) -> int:
    """How much of the conversation no compaction can remove."""
    return sum(size(turn.messages) for turn in _turns(messages, task) if turn.pinned)


def compacted(
    messages: Sequence[Message], task: Message | None, share: float
) -> list[Message] | None:
    """The conversation with about `share` of what may go left in it, or None if nothing can go.

    The first message stays word for word, as do `task` and all that the user said after it.
    """
    turns = _turns(messages, task)
    loose = [turn for turn in turns if not turn.pinned]
    if not loose:
        return None
    room = int(share * sum(size(turn.messages) for turn in loose))
    for turn in loose:
        turn.messages = [m for message in turn.messages for m in _without_reasoning(message)]
    excess = sum(size(turn.messages) for turn in loose) - room

    *older, newest = loose
    for turn in older:
        if excess > 0:
            excess -= _shrink(turn, _OLD_OUTPUT)
    for turn in older:
        if excess > 0:
            excess -= size(turn.messages)
            turn.messages = []
    outputs = [m for m in newest.messages if isinstance(m, ToolMessage)]
    if excess > 0 and outputs:
        _shrink(newest, max(_OLD_OUTPUT, (size(outputs) - excess) // len(outputs)))
    if sum(size(turn.messages) for turn in turns) >= size(messages):
        # Only the newest reply is left to blame, for a huge argument for instance.
        newest.messages = []

    result = _joined(turns)
    return result if size(result) < size(messages) else None


def _turns(messages: Sequence[Message], task: Message | None) -> list[_Turn]:
    turns: list[_Turn] = []
    since_task = False
    for message in messages:
        since_task = since_task or message is task
        if message == CARRY_ON:
            continue
        if message == DROPPED:
            turns.append(_Turn([], pinned=True))
        elif isinstance(message, ToolMessage) and turns:
            turns[-1].messages.append(message)
        else:
            pinned = isinstance(message, UserMessage) and (since_task or not turns)
            turns.append(_Turn([message], pinned))
    return turns


def _without_reasoning(message: Message) -> list[Message]:
    """Signatures bind reasoning to the history before it, so after any cut all of it must go."""
    if not isinstance(message, AssistantMessage):
        return [message]
    parts: tuple[Text | ToolUse, ...] = tuple(
        part for part in message.parts if not isinstance(part, Reasoning)
    )
    # Providers refuse an empty message.
    return [replace(message, parts=parts)] if parts else []


def _shrink(turn: _Turn, most: int) -> int:
    """Clip the turn's tool output, and return the characters saved."""
    before = size(turn.messages)
    turn.messages = [
        replace(m, output=clipped(m.output, most)) if isinstance(m, ToolMessage) else m
        for m in turn.messages
    ]
    return before - size(turn.messages)


def _joined(turns: Iterable[_Turn]) -> list[Message]:
    messages: list[Message] = []
    for turn in turns:
        if turn.messages or messages[-1:] != [DROPPED]:
            messages += turn.messages or [DROPPED]
    # A provider wants the reasoning of the turn in progress. A user's message starts a new turn.
    if isinstance(messages[-1], ToolMessage):
        messages.append(CARRY_ON)
    return messages
