"""A unified diff as a document. Lines are styled only when they come into view."""

from collections.abc import Sequence
from typing import overload

from devloop_tui.drawing.blocks import Block, Heading, Line
from devloop_tui.drawing.ink import ACCENT, BAD, GOOD, MUTED, ink

_STYLES = {"+": GOOD, "-": BAD, " ": ""}
_FILE = "diff --git "
_REDUNDANT = ("index ", "--- ", "+++ ")


class DiffBlocks(Sequence[Block]):
    def __init__(self, text: str) -> None:
        self._lines: list[str] = []
        in_header = False
        for line in text.rstrip("\n").split("\n") if text else ():
            if line.startswith(_FILE):
                in_header = True
                self._lines += [""] * bool(self._lines)
            elif line.startswith("@@"):
                in_header = False
            if not (in_header and line.startswith(_REDUNDANT)):
                self._lines.append(line)

    def __len__(self) -> int:
        return len(self._lines)

    @overload
    def __getitem__(self, index: int) -> Block: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Block]: ...
    def __getitem__(self, index: int | slice) -> Block | Sequence[Block]:
        if isinstance(index, slice):
            return [_block(line) for line in self._lines[index]]
        return _block(self._lines[index])


def _block(line: str) -> Block:
    if line.startswith(_FILE):
        return Heading(ink(_path(line.removeprefix(_FILE)), "bold"))
    if (style := _STYLES.get(line[:1])) is not None:
        # In a file, unlike on a terminal, what comes before a carriage return is still there.
        return Line(line[1:].rstrip("\r").replace("\r", "␍"), style, ink(line[0], style))
    return Line(line, ACCENT if line.startswith("@@") else MUTED)


def _path(both: str) -> str:
    """A name may hold spaces, so "a/x b/x" is split in the middle. A rename is left as it is."""
    old, new = both[: len(both) // 2], both[len(both) // 2 + 1 :]
    return new[2:] if old[2:] == new[2:] else both
