"""JSON-RPC messages to a supervised program and back.

Ours go down a pipe. The program's go to a file, as any program's output does, so that the same
limits apply and the file outlives a crash.
"""

import asyncio
import json
import os
from pathlib import Path
from typing import BinaryIO, Self

from devloop_core.fields import Fields

LONGEST_LINE = 128 * 1024**2
"""A longer one is left on disk unread, so that it cannot fill the memory."""

_CHUNK = 1024**2
_POLL_SECONDS = 0.02


class Channel:
    """A `Transport` of the `acp` package."""

    def __init__(self, program_end: int, input: asyncio.WriteTransport, output: BinaryIO) -> None:
        self.program_end = program_end
        self._input = input
        self._output = output
        self._ended = False

    @classmethod
    async def open(cls, output: Path) -> Self:
        output.touch(0o600)
        os.truncate(output, 0)
        program_end, ours = os.pipe()
        loop = asyncio.get_running_loop()
        input, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(ours, "wb", 0))
        return cls(program_end, input, output.open("rb"))

    def program_ended(self) -> None:
        """From now on the end of the file is the end of the messages."""
        self._ended = True

    async def send(self, message: dict[str, object]) -> None:
        self._input.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, object] | None:
        while (line := await self._line()) is not None:
            # Programs print banners and logs between their messages.
            if (message := Fields.parse(line)).text("jsonrpc"):
                return message.values
        return None

    async def close(self) -> None:
        """End the program's input, which asks it to exit."""
        if not self._input.is_closing():
            self._input.abort()

    async def aclose(self) -> None:
        await self.close()
        os.close(self.program_end)
        self._output.close()

    async def _line(self) -> bytes | None:
        line = bytearray()
        while True:
            await asyncio.sleep(0)  # A flood must not starve the loop.
            chunk = self._output.readline(_CHUNK)
            if len(line) <= LONGEST_LINE:
                line += chunk
            if chunk.endswith(b"\n") or (line and self._ended and not chunk):
                return bytes(line) if len(line) <= LONGEST_LINE else b""
            if not chunk:
                if self._ended:
                    return None
                await asyncio.sleep(_POLL_SECONDS)
