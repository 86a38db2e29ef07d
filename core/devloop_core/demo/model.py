"""The script as a stream function, at a pace that can be watched."""

import asyncio
import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from devloop_core.assistant.streaming import Chunk, Request, TextDelta
from devloop_core.demo.script import answer

_THINKING_SECONDS = 1.0
_WORD_SECONDS = 0.06
_READING_SECONDS = 0.7


@dataclass(frozen=True)
class ScriptedModel:
    runs_out: bool
    paced: bool

    async def __call__(self, request: Request) -> AsyncGenerator[Chunk, None]:
        await asyncio.sleep(_THINKING_SECONDS * self.paced)
        message = answer(request, self.runs_out)
        for word in re.findall(r"\s*\S+", message.text):
            yield TextDelta(word)
            await asyncio.sleep(_WORD_SECONDS * self.paced)
        await asyncio.sleep(_READING_SECONDS * self.paced)
        yield message
