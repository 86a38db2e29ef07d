"""The repository's runs, any of which opens read-only."""

import asyncio
import time
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen

from devloop_core.errors import Problem
from devloop_core.runner.recording import Recording, recordings
from devloop_core.views import summary
from devloop_core.views.text import duration, one_line, plural
from devloop_tui.drawing.ink import BAD, GOOD, MUTED, WARNING, ink, spread
from devloop_tui.screens.past import EarlierRunScreen
from devloop_tui.widgets.keybar import KeyBar
from devloop_tui.widgets.rows import Rows


class RunsScreen(Screen[None]):
    """`current` is the run that lies beneath, if any. Choosing it goes back there."""

    DEFAULT_CSS = "RunsScreen Rows { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "enter",
            "open",
            "Open",
            key_display="enter",
            id="runs.open",
            tooltip="Open the run, read-only",
        ),
        Binding("escape", "dismiss", "Back", id="runs.back"),
    ]

    def __init__(self, cwd: Path, current: str | None = None) -> None:
        super().__init__()
        self._cwd = cwd
        self._current = current
        self._runs: list[tuple[str, Recording | Problem]] = []

    def compose(self) -> ComposeResult:
        yield Rows(classes="pane")
        yield KeyBar()

    @work
    async def on_mount(self) -> None:
        rows = self.query_one(Rows)
        rows.border_title, rows.placeholder = "Runs", " Reading…"
        try:
            self._runs = await asyncio.to_thread(recordings, self._cwd)
            rows.placeholder = " This repository has no runs yet."
        except Problem as problem:
            rows.placeholder = one_line(problem.cause)
        rows.show(len(self._runs), 0, self._row)
        self.refresh_bindings()

    def _row(self, index: int, width: int) -> Content:
        name, found = self._runs[index]
        number = ink(f"{name:>{len(self._runs[0][0])}}  ", MUTED)
        if isinstance(found, Problem):
            return number + ink(f"✘ {one_line(found.cause)}", BAD)
        state = found.state
        when = time.strftime("%d %b %H:%M  ", time.localtime(state.run.time))
        word = "this run" if name == self._current else summary.outcome(state)
        left = number + ink(when, MUTED) + ink(f"{word:<16}", GOOD if word == "done" else WARNING)
        spent = (duration(state.ledger.seconds), summary.cost(state.ledger))
        facts = "  ".join(filter(None, (plural(len(state.commits), "commit"), *spent)))
        return spread(left + ink(one_line(state.run.title)), ink(f"{facts} ", MUTED), width)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or bool(self._runs)

    def action_open(self) -> None:
        name, found = self._runs[self.query_one(Rows).cursor]
        if isinstance(found, Problem):
            self.notify(one_line(str(found), 400), severity="error", markup=False)
        elif name == self._current:
            self.dismiss()
        else:
            self.app.push_screen(EarlierRunScreen(found))
