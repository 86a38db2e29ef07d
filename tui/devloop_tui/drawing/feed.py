"""Several output files as one document, of which only a few pages are ever in memory."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from textual.content import Content

from devloop_core.agents.transcript import Notice, Page, Said, ToolCall, ToolResult, Transcript
from devloop_tui.drawing.blocks import Block, Heading, Line, lines
from devloop_tui.drawing.ink import WARNING, ink
from devloop_tui.drawing.tools import Tool, abridged

PAGE_BYTES = 4096
KEPT_BLOCKS = 400
"""More than any screen shows, so that what is dropped is never in view."""
CATCH_UP_BYTES = 64 * 1024
"""Further behind than this, what lies between is skipped."""
MOST_PAGES_AT_ONCE = 200
"""A flood of events that show nothing must not keep the keys waiting."""


@dataclass(frozen=True)
class Source:
    path: Path
    heading: Content
    format: str = "text"


@dataclass
class _Chunk:
    source: int
    start: int
    end: int
    blocks: list[Block] = field(default_factory=list)
    results: dict[str, ToolResult] = field(default_factory=dict)


class Feed:
    """Only the last source may still grow. There is always at least one."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources: list[Source] = []
        self._files: list[Transcript] = []
        self._chunks: deque[_Chunk] = deque()
        self._first = 0
        self._count = 0
        self._opened: set[tuple[int, str]] = set()
        self.extend(sources)

    def extend(self, sources: Sequence[Source]) -> None:
        self.sources += sources
        self._files += [Transcript(source.path, source.format) for source in sources]

    def size(self) -> int:
        return sum(file.size() for file in self._files)

    def block(self, index: int) -> Block | None:
        for _ in range(MOST_PAGES_AT_ONCE):
            if self._first <= index < self._first + self._count:
                chunk, place = self._find(index)
                return chunk.blocks[place]
            if not (self._read_earlier() if index < self._first else self._read_later()):
                break
        return None

    def seek(self, fraction: float) -> int:
        if fraction >= 1:
            return self._seek_end()
        source, offset = 0, int(fraction * self.size())
        while offset > self._files[source].size() and source + 1 < len(self._files):
            offset -= self._files[source].size()
            source += 1
        file = self._files[source]
        start = file.before(offset, 1).start if offset else 0
        self._restart(source, file.after(start, PAGE_BYTES))
        return self._first

    def fraction(self, index: int) -> float:
        if not self._first <= index < self._first + self._count:
            return float(index > self._first)
        chunk, place = self._find(index)
        earlier = sum(file.size() for file in self._files[: chunk.source])
        within = chunk.start + (chunk.end - chunk.start) * place / len(chunk.blocks)
        return (earlier + within) / max(1, self.size())

    def toggle(self, index: int) -> bool:
        """Open or close the block, and say whether it is a tool call."""
        tool = self.block(index)
        if not isinstance(tool, Tool):
            return False
        tool.is_open = not tool.is_open
        self._opened ^= {(self._find(index)[0].source, tool.call.id)}
        return True

    def _seek_end(self) -> int:
        if self._chunks and self._unread() <= CATCH_UP_BYTES:
            for _ in range(MOST_PAGES_AT_ONCE):
                if not self._read_later():
                    break
        else:
            file = self._files[-1]
            self._restart(len(self._files) - 1, file.before(file.size(), PAGE_BYTES))
        return self._first + self._count - 1

    def _unread(self) -> int:
        last = self._chunks[-1]
        return sum(file.size() for file in self._files[last.source :]) - last.end

    def _find(self, index: int) -> tuple[_Chunk, int]:
        place = index - self._first
        for chunk in self._chunks:
            if place < len(chunk.blocks):
                return chunk, place
            place -= len(chunk.blocks)
        raise IndexError(index)

    def _restart(self, source: int, page: Page) -> None:
        self._chunks.clear()
        self._first = self._count = 0
        self._append(source, page)

    def _read_earlier(self) -> bool:
        source, start = self._chunks[0].source, self._chunks[0].start
        if not start:
            if not source:
                return False
            source -= 1
            start = self._files[source].size()
        chunk = self._chunk(source, self._files[source].before(start, PAGE_BYTES))
        self._chunks.appendleft(chunk)
        self._first -= len(chunk.blocks)
        self._count += len(chunk.blocks)
        while self._count - len(chunk.blocks) - len(self._chunks[-1].blocks) > KEPT_BLOCKS:
            self._count -= len(self._chunks.pop().blocks)
        return True

    def _read_later(self) -> bool:
        last = self._chunks[-1]
        file = self._files[last.source]
        if file.size() > last.end:
            # Reading the last page again joins up a line that arrives in pieces.
            if (page := file.after(last.start, PAGE_BYTES)).end > last.end:
                self._count -= len(self._chunks.pop().blocks)
            else:
                page = file.after(last.end, PAGE_BYTES)
            if page.end > last.end:
                self._append(last.source, page)
                return True
        if last.source + 1 == len(self._files):
            return False
        self._append(last.source + 1, self._files[last.source + 1].after(0, PAGE_BYTES))
        return True

    def _append(self, source: int, page: Page) -> None:
        chunk = self._chunk(source, page)
        self._chunks.append(chunk)
        self._count += len(chunk.blocks)
        while self._count - len(chunk.blocks) - len(self._chunks[0].blocks) > KEPT_BLOCKS:
            dropped = len(self._chunks.popleft().blocks)
            self._first += dropped
            self._count -= dropped

    def _chunk(self, source: int, page: Page) -> _Chunk:
        chunk = _Chunk(source, page.start, page.end)
        if not page.start:
            chunk.blocks += [Line()] * bool(source)
            chunk.blocks.append(Heading(self.sources[source].heading))

        def find_result(id: str) -> ToolResult | None:
            found = (c.results[id] for c in self._chunks if c.source == source and id in c.results)
            return next(found, None)

        for entry in page.entries:
            match entry:
                case Said(text):
                    chunk.blocks += lines(text) if "\n" in text else [Line(text)]
                case Notice(text):
                    chunk.blocks += lines(text, WARNING, ink("! ", WARNING))
                case ToolCall(id=id, detail=detail):
                    call = replace(entry, detail=abridged(detail))
                    chunk.blocks.append(Tool(call, find_result, (source, id) in self._opened))
                case ToolResult(id=id, output=output):
                    chunk.results[id] = replace(entry, output=abridged(output))
        return chunk
