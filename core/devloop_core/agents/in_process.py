"""What every agent that runs inside our own process has in common."""

import asyncio
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Literal

from devloop_core.agents.narration import Narration
from devloop_core.agents.protocol import OUTPUT_FILE, Account, Call, Reply
from devloop_core.errors import AgentError
from devloop_core.loop.values import Usage
from devloop_core.processes.access import Access

REPLY_FILE = "reply.json"


@dataclass
class Progress:
    """What a call has come to so far, which still counts if it is cut short."""

    narration: Narration
    text: str = ""
    usage: Callable[[], Usage] = Usage
    busy: bool = False
    """A tool is running, under a time limit of its own."""
    active_at: float = field(default_factory=time.monotonic)


class InProcess(ABC):
    format = "narrated"

    @abstractmethod
    async def converse(self, call: Call, progress: Progress) -> None:
        """Make the call, keeping `progress` up to date. Raises an AgentError."""

    def account(self, env: Mapping[str, str]) -> Account:
        return Account()

    def access(self, env: Mapping[str, str]) -> Access:
        return Access()

    async def run(self, call: Call) -> Reply:
        with Narration(call.folder / OUTPUT_FILE) as narration:
            progress = Progress(narration)
            work = asyncio.create_task(self.converse(call, progress))
            try:
                timed_out = await _watch(work, call, progress)
            finally:
                work.cancel()
                await asyncio.wait([work])
            try:
                if not timed_out:
                    work.result()
            except AgentError as error:
                narration.notice(f"{error} {error.remedy}")
                return Reply(progress.text, progress.usage(), error=error)
        reply = Reply(progress.text, progress.usage(), timed_out=timed_out)
        (call.folder / REPLY_FILE).write_text(json.dumps(asdict(reply)))
        return reply

    def recover(self, call: Call) -> Reply | None:
        with suppress(OSError, ValueError):
            saved = json.loads((call.folder / REPLY_FILE).read_text())
            return Reply(saved["text"], Usage(**saved["usage"]), timed_out=saved["timed_out"])
        return None


async def _watch(
    work: "asyncio.Task[None]", call: Call, progress: Progress
) -> Literal["idle", "call"] | None:
    deadline = time.monotonic() + call.call_seconds
    while not work.done():
        now = time.monotonic()
        active = now if progress.busy else max(progress.active_at, call.last_file_change())
        if now >= deadline:
            return "call"
        if now >= active + call.idle_seconds:
            return "idle"
        await asyncio.wait([work], timeout=min(deadline, active + call.idle_seconds) - now)
    return None
