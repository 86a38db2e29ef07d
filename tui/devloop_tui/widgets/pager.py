"""Scrolls through a document, laying out only the blocks that it passes."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content

from devloop_tui.drawing.blocks import Block, Document, Listing
from devloop_tui.widgets.copying import text_of
from devloop_tui.widgets.viewport import Viewport


class Spot(NamedTuple):
    block: int
    row: int = 0


class Pager(Viewport):
    document: Document = Listing()
    tails = False
    """Whether reaching the end means staying there as the document grows."""
    following = False
    spots: Sequence[Spot] = ()
    """Where each row in view comes from."""
    _top = Spot(0)

    def open(self, document: Document, *, tail: bool = False) -> None:
        self.document = document
        self.tails = self.following = tail
        self._top = Spot(0 if tail else document.seek(0))
        self.redraw()

    def show(self, blocks: Sequence[Block], *, keep_place: bool = False) -> None:
        top = self._top
        self.open(Listing(blocks))
        if keep_place:
            self._top = min(top, Spot(len(blocks)))

    def screenful(self) -> list[Content]:
        height = self.size.height
        if self.following:
            self._top = self._back(Spot(self.document.seek(1) + 1), height)
        rows = self._from(self._top, height)
        if len(rows) < height and not self.following:
            end = Spot(rows[-1][0].block + 1) if rows else Spot(self._top.block)
            self._top = self._back(end, height)
            rows = self._from(self._top, height)
        self.spots = [spot for spot, _ in rows]
        return [row for _, row in rows]

    def extent(self) -> tuple[float, float]:
        top, last = self.spots[0], self.spots[-1]
        at_start = self._back(top, 1) == top
        at_end = self.following or len(self._from(last, 2)) < 2
        return (
            0 if at_start else max(0.001, self.document.fraction(top.block)),
            1 if at_end else min(0.999, self.document.fraction(last.block + 1)),
        )

    async def whole_text(self) -> str:
        return await asyncio.to_thread(text_of, self.document)

    def action_move(self, rows: int) -> None:
        self.scroll_rows(rows)

    def wheel(self, rows: int) -> None:
        self.scroll_rows(rows)

    def scroll_rows(self, rows: int) -> None:
        height = self.size.height
        if self.following:
            self.screenful()
        if rows < 0:
            top = self._back(self._top, -rows)
            self.following = self.following and top == self._top
            self._top = top
        elif ahead := self._from(self._top, height + rows + 1):
            self.following = self.tails and len(ahead) <= height + rows
            self._top = ahead[max(0, min(rows, len(ahead) - height))][0]
        self.redraw()

    def action_jump(self, fraction: float) -> None:
        self.following = self.tails and fraction >= 1
        self._top = Spot(self.document.seek(fraction))
        self.redraw()

    def _from(self, start: Spot, most: int) -> list[tuple[Spot, Content]]:
        found: list[tuple[Spot, Content]] = []
        index, skip = start
        while len(found) < most and (block := self.document.block(index)) is not None:
            rows = block.rows(self.text_width)
            wanted = range(min(skip, len(rows) - 1), len(rows))[: most - len(found)]
            found += [(Spot(index, row), rows[row]) for row in wanted]
            index, skip = index + 1, 0
        return found

    def _back(self, spot: Spot, rows: int) -> Spot:
        index, row = spot.block, spot.row - rows
        while row < 0 and (block := self.document.block(index - 1)) is not None:
            index -= 1
            row += len(block.rows(self.text_width))
        return Spot(index, max(0, row))
