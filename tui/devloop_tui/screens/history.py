"""Every event of the run, with search and details."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from typing import ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen
from textual.signal import Signal
from textual.widgets import Input

from devloop_core.journal.runs import StoredRun
from devloop_core.loop.state import State
from devloop_core.views.text import one_line, plural
from devloop_tui.drawing.events import event_details, event_row
from devloop_tui.drawing.ink import MUTED, NOTHING, ink
from devloop_tui.widgets.keybar import KeyBar
from devloop_tui.widgets.pager import Pager
from devloop_tui.widgets.rows import Rows
from devloop_tui.widgets.status import StatusBar


class SearchBox(Input):
    def on_paste(self, event: events.Paste) -> None:
        event.text = one_line(event.text)


class HistoryScreen(Screen[None]):
    """The cursor stays on the newest event until it is moved off it."""

    AUTO_FOCUS = "Rows"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search"),
        Binding("tab", "app.focus_next", "Next pane"),
        Binding("escape", "back", "Back"),
        Binding("h,q", "dismiss", "Back", show=False),
    ]

    def __init__(self, run: StoredRun, state: State, changes: Signal[State], search: bool) -> None:
        super().__init__()
        self._stored = run
        self._state = state
        self._changes = changes
        self._opens_on_search = search
        self._journal = run.journal()
        self._event = lru_cache(maxsize=256)(self._journal.event)
        self._seqs: Sequence[int] = ()
        self._found: tuple[str, int] = ("", 0)
        """The text that `_seqs` matches, and the last event that was searched."""
        self._searching = False
        self._detailed: int | None = None

    def compose(self) -> ComposeResult:
        yield StatusBar(self._state)
        yield SearchBox(placeholder="Search names, sentences and fields", select_on_focus=False)
        yield Rows(id="events", classes="pane")
        yield Pager(id="details", classes="pane")
        yield KeyBar()

    def on_mount(self) -> None:
        self.query_one(Rows).border_title = "History"
        self.query_one(Rows).placeholder = "No event matches."
        self.query_one(Input).cursor_blink = False
        self._changes.subscribe(self, self._show)
        self._update()
        if self._opens_on_search:
            self.call_after_refresh(self.action_search)

    def on_unmount(self) -> None:
        self._changes.unsubscribe(self)
        self._journal.close()

    def _show(self, state: State) -> None:
        self._state = state
        self.query_one(StatusBar).show(state)
        self._update()

    @on(Input.Changed)
    def _update(self) -> None:
        if self._found != (self.query_one(Input).value, self._state.seq) and not self._searching:
            self._searching = True
            self._catch_up()

    @work
    async def _catch_up(self) -> None:
        """One search at a time. While the text stays the same, only new events are searched."""
        while (wanted := (self.query_one(Input).value, self._state.seq)) != self._found:
            text, last = wanted
            seqs: Sequence[int] = range(1, last + 1)
            if text:
                earlier, after = (self._seqs, self._found[1]) if text == self._found[0] else ((), 0)
                found = await asyncio.to_thread(self._search, text, after)
                seqs = [*earlier, *(seq for seq in found if seq <= last)]
            self._list(seqs, keep_place=text == self._found[0])
            self._found = wanted
        self._searching = False

    def _search(self, text: str, after: int) -> list[int]:
        with closing(self._stored.journal()) as journal:
            return journal.search(text, after)

    def _list(self, seqs: Sequence[int], keep_place: bool) -> None:
        rows = self.query_one(Rows)
        stays = keep_place and rows.cursor < rows.count - 1
        self._seqs = seqs
        rows.show(len(seqs), rows.cursor if stays else max(0, len(seqs) - 1), self._row)
        total = plural(self._state.seq, "event")
        counted = total if isinstance(seqs, range) else f"{len(seqs)} of {total}"
        rows.border_subtitle = ink(counted, MUTED)
        self._detail()

    def _row(self, index: int, width: int) -> Content:
        event = self._event(self._seqs[index])
        return event_row(event, len(str(self._state.seq)), width) if event else NOTHING

    @on(Rows.Chosen)
    def _detail(self) -> None:
        seq = self._seqs[self.query_one(Rows).cursor] if self._seqs else 0
        if seq != self._detailed:
            self._detailed = seq
            event, details = self._event(seq), self.query_one("#details", Pager)
            details.border_title = ink(f"{event.seq} {event.type}" if event else "Details")
            details.show(event_details(event) if event else [])

    def action_search(self) -> None:
        box = self.query_one(Input)
        box.display = True
        box.focus()

    @on(Input.Submitted)
    def _leave_search(self) -> None:
        self.query_one(Rows).focus()

    def action_back(self) -> None:
        box = self.query_one(Input)
        if box.display:
            box.clear()
            box.display = False
            self._leave_search()
        else:
            self.dismiss()
