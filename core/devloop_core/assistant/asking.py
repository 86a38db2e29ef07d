"""Getting one reply from a model, through overflows, cache misses and passing failures."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass

from devloop_core.assistant.conversation import Conversation
from devloop_core.assistant.messages import AssistantMessage
from devloop_core.assistant.retry import RetryStrategy
from devloop_core.assistant.running import Emit
from devloop_core.assistant.streaming import CacheHint, Notice, Request, StreamFn
from devloop_core.errors import (
    Aborted,
    AgentError,
    CacheMiss,
    ContextWindowOverflow,
    NetworkError,
    StreamError,
)

_KEPT_AFTER_OVERFLOW = 0.5


@dataclass(frozen=True, slots=True)
class Asker:
    stream: StreamFn
    retry: RetryStrategy
    context_window: int | None

    async def ask(self, conversation: Conversation, emit: Emit) -> AssistantMessage:
        """The reply, which is not yet part of the conversation."""
        # Looked up each time, because a provider may learn its window from its server.
        window = self.context_window or getattr(self.stream, "context_window", None)
        if window and conversation.make_room(window):
            await emit(Notice("The context window is filling up: the conversation was compacted."))
        failures = 0
        hint: CacheHint | None = None
        while True:
            try:
                return await self._once(conversation.request(hint), emit)
            except Aborted:
                raise
            except ContextWindowOverflow as error:
                # This ends, because every compaction leaves strictly less.
                if not conversation.compact(_KEPT_AFTER_OVERFLOW):
                    raise
                hint = None
                await emit(Notice(f"{error} Trying again with a compacted one."))
            except AgentError as error:
                failures += 1
                if isinstance(error, CacheMiss):
                    conversation.cache = CacheHint.WRITE
                retry = self.retry.decide(error, failures)
                if retry is None:
                    raise
                hint = retry.cache
                cause = str(error).rstrip(".")
                await emit(Notice(f"{cause}. Retry {failures} in {retry.delay:.1f} s."))
                await asyncio.sleep(retry.delay)

    async def _once(self, request: Request, emit: Emit) -> AssistantMessage:
        reply: AssistantMessage | None = None
        try:
            async with aclosing(self.stream(request)) as chunks:
                async for chunk in chunks:
                    if isinstance(chunk, AssistantMessage):
                        reply = chunk
                    else:
                        await emit(chunk)
        except AgentError:
            raise
        except OSError as error:
            raise AgentError.from_os_error(error) from error
        except Exception as error:
            raise StreamError(error) from error
        if reply is None:
            raise NetworkError("the stream ended before the reply was complete")
        return reply
