"""The header and the notice."""

import time

from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from devloop_core.loop.state import State
from devloop_tui.drawing.status import header, notice


class StatusBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state

    def show(self, state: State) -> None:
        self._state = state
        self.refresh()

    def render(self) -> Content:
        return header(self._state, time.time(), self.size.width)


class Notice(VerticalScroll, can_focus=False):
    """Takes no room while there is nothing to say."""

    def __init__(self) -> None:
        self._text = Static()
        super().__init__(self._text)
        self._told: object = None

    def show(self, state: State) -> None:
        told = notice(state, time.time())
        self.display = told is not None
        if told and told != self._told:
            self.set_classes(told[0])
            self._text.update(told[1])
        self._told = told
