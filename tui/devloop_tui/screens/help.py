"""Every key of a screen, taken from the bindings so that the two cannot disagree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen

from devloop_tui.drawing.blocks import Block, Heading, Line
from devloop_tui.drawing.ink import KEY, MUTED, ink, spread
from devloop_tui.keymap import declared, explanation, in_effect
from devloop_tui.screens.dialog import Dialog
from devloop_tui.widgets.pager import Pager

_KEY_WIDTH = 8


@dataclass(frozen=True)
class _Key:
    line: Line
    id: str

    def rows(self, width: int) -> list[Content]:
        first, *rest = self.line.rows(width - len(self.id) - 2)
        return [spread(first, ink(self.id, MUTED), width - 1), *rest]


class HelpDialog(Dialog[None]):
    """`sections` groups keys of the screen below. Those it leaves out are found and added."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "more", "More"),
        Binding("escape", "answer(None)", "Close"),
        Binding("q,?", "answer(None)", "Close", show=False),
    ]

    def __init__(self, sections: Mapping[str, Sequence[BindingType]]) -> None:
        super().__init__("Keys")
        self._sections = sections

    def contents(self) -> ComposeResult:
        yield Pager()

    def on_mount(self) -> None:
        below: Screen[object] = self.app.screen_stack[-2]
        kinds = dict.fromkeys(type(widget) for widget in below.query("*"))
        found = {
            "On this screen": declared(type(below)),
            "In a pane": [binding for kind in kinds for binding in declared(kind)],
            "Anywhere": declared(type(self.app)),
        }
        blocks: list[Block] = []
        told: set[object] = set()
        for title, bindings in [*self._sections.items(), *found.items()]:
            new = [b for b in in_effect(self, bindings) if (b.key, b.id or b.action) not in told]
            told.update((b.key, b.id or b.action) for b in new)
            if new:
                blocks += [Line(), Heading(ink(title, "bold")), *self._explained(new)]
        self.query_one(Pager).show(blocks[1:])

    def _explained(self, bindings: Sequence[Binding]) -> Iterable[Block]:
        keys: dict[tuple[str, str], dict[str, None]] = {}
        for binding in bindings:
            names = keys.setdefault((explanation(binding), binding.id or ""), {})
            names[self.app.get_key_display(binding)] = None
        for (does, id), names in keys.items():
            yield _Key(Line(does, lead=ink(" ".join(names).ljust(_KEY_WIDTH) + " ", KEY)), id)

    def action_more(self) -> None:
        self.query_one(Pager).action_page(1)
