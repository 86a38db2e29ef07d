"""Every key, taken from the bindings so that the two cannot disagree."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from devloop_tui.drawing.blocks import Block, Heading, Line
from devloop_tui.drawing.ink import KEY, ink
from devloop_tui.screens.dialog import Dialog
from devloop_tui.widgets.pager import Pager

_KEY_WIDTH = 12


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,?", "answer(None)", "Close")]

    def __init__(self, sections: Mapping[str, Sequence[BindingType]]) -> None:
        super().__init__("Keys")
        self._sections = sections

    def contents(self) -> ComposeResult:
        yield Pager()

    def on_mount(self) -> None:
        blocks: list[Block] = []
        for title, bindings in self._sections.items():
            blocks += [Line(), Heading(ink(title, "bold")), *self._explained(bindings)]
        self.query_one(Pager).show(blocks[1:])

    def _explained(self, bindings: Sequence[BindingType]) -> Iterable[Line]:
        keys: dict[str, list[str]] = {}
        for binding in Binding.make_bindings(bindings):
            shown = self.app.get_key_display(binding)
            keys.setdefault(binding.tooltip or binding.description, []).append(shown)
        for does, names in keys.items():
            yield Line(does, lead=ink(" ".join(names).ljust(_KEY_WIDTH), KEY))
