"""A list to pick from by typing: the commands that work now, or the themes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input

from devloop_tui.drawing.ink import KEY, MUTED, ink, spread
from devloop_tui.keymap import declared, explanation
from devloop_tui.screens.dialog import Dialog
from devloop_tui.widgets.rows import Rows
from devloop_tui.widgets.viewport import Viewport

_KEY_WIDTH = 6


@dataclass(frozen=True)
class Entry:
    """`preview` is called whenever the cursor comes to it."""

    text: str
    run: Callable[[], object]
    key: str = ""
    note: str = ""
    preview: Callable[[], object] | None = None


def commands(screen: Screen[object]) -> Iterator[Entry]:
    """The screen's keys that work now, then the focused pane's, then the app's."""
    app = screen.app
    left_out = {binding.action for binding in declared(Viewport)} | {"palette"}
    seen: set[str] = set()
    places = {binding.action: place for place, binding in enumerate(declared(type(screen)))}
    for node, binding, enabled, _ in sorted(
        screen.active_bindings.values(),
        key=lambda active: places.get(active.binding.action, len(places)),
    ):
        ours = any(binding.action == each.action for each in declared(type(node)))
        action = binding.action.removeprefix("app.")
        if ours and enabled and action not in left_out | seen:
            seen.add(action)
            run = partial(app.run_action, binding.action, node)
            yield Entry(explanation(binding), run, app.get_key_display(binding), binding.id or "")


class Palette(Dialog[Entry]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "pick", "Choose", key_display="enter", priority=True),
        Binding("down,ctrl+n", "move(1)", "Next", show=False),
        Binding("up,ctrl+p", "move(-1)", "Previous", show=False),
        Binding("pagedown", "move(10)", "Page down", show=False),
        Binding("pageup", "move(-10)", "Page up", show=False),
    ]

    def __init__(self, title: str, entries: Sequence[Entry], cursor: int = 0) -> None:
        super().__init__(title)
        self._entries = self._found = entries
        self._list = Rows()
        self._list.can_focus = False
        self._list.placeholder = " Nothing matches."
        self._list.show(len(entries), cursor, self._row)

    def contents(self) -> ComposeResult:
        field = Input(placeholder="Type to search", compact=True)
        field.cursor_blink = False
        yield field
        yield self._list

    def _row(self, index: int, width: int) -> Content:
        entry = self._found[index]
        key = ink(entry.key.ljust(_KEY_WIDTH - 1) + " ", KEY) if entry.key else ink("")
        return spread(key + ink(entry.text), ink(entry.note, MUTED), width - 1)

    @on(Input.Changed)
    def _narrow(self, event: Input.Changed) -> None:
        typed = event.value.lower()
        found = [
            entry
            for entry in self._entries
            if all(word in f"{entry.text} {entry.note}".lower() for word in typed.split())
        ]
        found.sort(key=lambda entry: not entry.text.lower().startswith(typed))
        if found != self._found:
            self._found = found
            self._list.show(len(found), 0, self._row)
            self._preview()

    @on(Rows.Chosen)
    def _preview(self) -> None:
        if self._found and (preview := self._found[self._list.cursor].preview):
            preview()

    def on_click(self, event: events.Click) -> None:
        at = event.screen_offset - self._list.region.offset
        rows = min(len(self._found), self._list.size.height)
        if 0 <= at.y < rows and 0 <= at.x < self._list.text_width:
            self.action_pick()

    def action_move(self, rows: int) -> None:
        self._list.action_move(rows)

    def action_pick(self) -> None:
        if self._found:
            self.action_answer(self._found[self._list.cursor])
