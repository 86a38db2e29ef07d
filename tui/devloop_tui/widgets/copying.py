"""Text for the clipboard: what the mouse has swept, or all of a document."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.geometry import Offset
from textual.strip import Strip

from devloop_tui.drawing.blocks import LONGEST_LINE, Document

MOST_CHARACTERS = 70_000
"""Terminals drop a clipboard sequence that is much longer, without a word."""
UNWRAPPED = LONGEST_LINE + 200
_FILLING = re.compile(r" {200,}| ─{200,}")


@dataclass(frozen=True)
class Sweep:
    """The cells from where the button went down to where the mouse is, in reading order."""

    anchor: Offset
    head: Offset

    def cells(self, y: int, width: int) -> range:
        first, last = sorted((self.anchor, self.head), key=lambda at: (at.y, at.x))
        if first == last or not first.y <= y <= last.y:
            return range(0)
        start, stop = first.x if y == first.y else 0, last.x + 1 if y == last.y else width
        return range(max(0, start), min(width, stop))

    def text(self, rows: Sequence[Strip], width: int) -> str:
        swept = ((row, self.cells(y, width)) for y, row in enumerate(rows))
        parts = (row.crop(cells.start, cells.stop).text for row, cells in swept if cells)
        return "\n".join(part.rstrip() for part in parts)


def unpadded(row: Content) -> str:
    return _FILLING.sub("  ", row.plain).rstrip()


def text_of(document: Document) -> str:
    """From the start, with no line wrapped. It stops once past `MOST_CHARACTERS`."""
    lines: list[str] = []
    size, index = 0, document.seek(0)
    while size <= MOST_CHARACTERS + 1 and (block := document.block(index)) is not None:
        for row in block.rows(UNWRAPPED):
            lines.append(unpadded(row))
            size += len(lines[-1]) + 1
        index += 1
    return "\n".join(lines)
