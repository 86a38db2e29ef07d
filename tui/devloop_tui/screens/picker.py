"""One choice from a list."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from devloop_tui.drawing.ink import MUTED, ink, spread
from devloop_tui.screens.dialog import Dialog
from devloop_tui.widgets.rows import Rows

_TALLEST = 16


class Picker(Dialog[int]):
    """Each option is a label and an aside. The answer is the index of the chosen one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "enter",
            "choose",
            "Choose",
            key_display="enter",
            id="picker.choose",
            tooltip="Take the selected one",
        )
    ]

    def __init__(self, title: str, options: Sequence[tuple[str, str]], chosen: int) -> None:
        super().__init__(title)
        self._options = options
        self._chosen = chosen

    def contents(self) -> ComposeResult:
        yield Rows()

    def on_mount(self) -> None:
        rows, options = self.query_one(Rows), self._options
        rows.styles.height = min(len(options), _TALLEST)
        rows.show(
            len(options),
            self._chosen,
            lambda row, width: spread(ink(options[row][0]), ink(options[row][1], MUTED), width),
        )

    def action_choose(self) -> None:
        self.action_answer(self.query_one(Rows).cursor)
