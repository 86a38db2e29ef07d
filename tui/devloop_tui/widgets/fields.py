"""What the operator fills in: text, and a choice among a few words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widget import Widget
from textual.widgets import TextArea

from devloop_core.views.text import one_line, plain
from devloop_tui.drawing.ink import ACCENT, MUTED, ink


class Editor(TextArea):
    """Leaves Enter to a priority binding of its screen. Few terminals tell Shift+Enter from it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+j,shift+enter,alt+enter", "new_line", "New line", show=False)
    ]

    def __init__(self, text: str = "", *, title: str, placeholder: str) -> None:
        super().__init__(plain(text), placeholder=placeholder, highlight_cursor_line=False)
        self.border_title = title
        self.cursor_blink = False

    def action_new_line(self) -> None:
        self.replace("\n", *self.selection, maintain_selection_offset=False)

    def on_paste(self, event: events.Paste) -> None:
        # Terminals paste a line break as a carriage return.
        event.text = plain(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def action_cursor_up(self, select: bool = False) -> None:
        if not select and self.navigator.is_first_wrapped_line(self.cursor_location):
            self.screen.focus_previous()
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if not select and self.navigator.is_last_wrapped_line(self.cursor_location):
            self.screen.focus_next()
        else:
            super().action_cursor_down(select)


class Choice(Widget, can_focus=True):
    """A labelled row of radio buttons, which goes on in further rows if they do not fit."""

    ALLOW_SELECT = False
    LABEL_WIDTH = 10
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "shift(-1)", "Previous", show=False),
        Binding("right,l,space", "shift(1)", "Next", show=False),
        Binding("up,k", "app.focus_previous", "Previous field", show=False),
        Binding("down,j", "app.focus_next", "Next field", show=False),
    ]

    @dataclass
    class Changed(Message):
        choice: "Choice"

        @property
        def control(self) -> "Choice":
            return self.choice

    def __init__(self, label: str, options: Sequence[str], chosen: int = 0, *, id: str) -> None:
        super().__init__(id=id)
        self._label = label
        self.options = options
        self.chosen = chosen

    @property
    def value(self) -> str:
        return self.options[self.chosen]

    def choose(self, index: int) -> None:
        self.chosen = index % len(self.options)
        self.refresh()
        self.post_message(self.Changed(self))

    def action_shift(self, by: int) -> None:
        self.choose(self.chosen + by)

    def on_click(self, event: events.Click) -> None:
        if "option" in event.style.meta:
            self.choose(event.style.meta["option"])

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Content:
        return Content("\n").join(self._rows(self.size.width))

    def _rows(self, width: int) -> list[Content]:
        rows = [ink(self._label.ljust(self.LABEL_WIDTH), "bold" if self.has_focus else MUTED)]
        for index, option in enumerate(self.options):
            text = f" {'●' if index == self.chosen else '○'} {one_line(option, 40)} "
            style = f"bold {ACCENT}" if index == self.chosen else ""
            if index == self.chosen and self.has_focus:
                style = f"{style} reverse"
            button = ink(text, style).stylize(Style.from_meta({"option": index}))
            if index and rows[-1].cell_length + button.cell_length > width:
                rows.append(Content(" " * self.LABEL_WIDTH))
            rows[-1] += button
        return rows
