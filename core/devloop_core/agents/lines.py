"""Reading parts of a file that may be huge, still growing or missing."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_CHUNK = 64 * 1024


def open_output(path: Path) -> BinaryIO:
    """A file that is not there reads as empty: the program may not have started yet."""
    try:
        return path.open("rb")
    except OSError:
        return io.BytesIO()


def size_of(file: BinaryIO) -> int:
    return file.seek(0, io.SEEK_END)


def line_start(file: BinaryIO, offset: int, floor: int = 0) -> int:
    """The last start of a line at or before `offset`, looking no further back than `floor`."""
    while offset > floor:
        start = file.seek(max(floor, offset - _CHUNK))
        if (found := file.read(offset - start).rfind(b"\n")) >= 0:
            return start + found + 1
        offset = start
    return floor


def line_end(file: BinaryIO, offset: int, ceiling: int) -> int:
    """The offset just past the first newline from `offset` on, or `ceiling` if none is nearer."""
    file.seek(offset)
    while offset < ceiling and (chunk := file.read(min(_CHUNK, ceiling - offset))):
        if (found := chunk.find(b"\n")) >= 0:
            return offset + found + 1
        offset += len(chunk)
    return ceiling


def last_text(path: Path, max_bytes: int) -> str:
    with open_output(path) as file:
        file.seek(max(0, size_of(file) - max_bytes))
        return file.read(max_bytes).decode(errors="replace")


def last_lines(path: Path, max_bytes: int) -> Iterator[tuple[int, bytes]]:
    """Each whole line in the last `max_bytes` with its offset, the last first, read on demand."""
    with open_output(path) as file:
        end = size_of(file)
        floor = max(0, end - max_bytes)
        while end > floor:
            start = line_start(file, end - 1, floor)
            if start == floor > 0:
                return
            file.seek(start)
            yield start, file.read(end - start)
            end = start


def lines_starting(path: Path, openings: tuple[bytes, ...]) -> Iterator[bytes]:
    """The short lines that start in one of these ways. The rest is skipped in flat memory."""
    with open_output(path) as file:
        at_start = True
        while piece := file.readline(_CHUNK):
            if at_start and piece.startswith(openings):
                yield piece
            at_start = piece.endswith(b"\n")
