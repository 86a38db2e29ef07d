"""The run, live. Keys become commands; the state that comes back is all that changes the panes."""

import threading
import time
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Grid
from textual.message import Message
from textual.screen import Screen
from textual.signal import Signal

from devloop_core.loop import commands as c
from devloop_core.loop.state import State
from devloop_core.runner.engine import Runner
from devloop_tui.drawing.progress import attempt_row, iteration_row
from devloop_tui.drawing.status import is_ticking
from devloop_tui.drawing.verdict import verdict
from devloop_tui.scene import Selection, live_place, look, place_at, place_count, row_of
from devloop_tui.screens import run_keys, steering
from devloop_tui.screens.help import HelpDialog
from devloop_tui.screens.history import HistoryScreen
from devloop_tui.screens.limits import LimitsDialog
from devloop_tui.widgets.evidence import TABS, Evidence
from devloop_tui.widgets.keybar import KeyBar
from devloop_tui.widgets.pager import Pager
from devloop_tui.widgets.reader import Output
from devloop_tui.widgets.rows import Rows
from devloop_tui.widgets.status import Notice, StatusBar
from devloop_tui.widgets.viewport import Viewport

BURST_SECONDS = 0.05
"""The panes are redrawn at most this often, to leave the processor to the runner."""


class RunScreen(Screen[None]):
    AUTO_FOCUS = "#output"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [*run_keys.STEERING, *run_keys.LOOKING]

    class Changed(Message): ...

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner = runner
        self._journal = runner.run.journal()
        self._selection: Selection | None = None
        self._scene = look(self._journal, runner.state, None)
        self._announced = threading.Event()
        self._changes: Signal[State] = Signal(self, "changes")

    def compose(self) -> ComposeResult:
        yield StatusBar(self._scene.state)
        with Grid():
            yield Rows(id="iterations", classes="pane")
            yield Evidence(self._runner, self._scene)
            yield Rows(id="attempts", classes="pane")
            yield Pager(id="verdict", classes="pane")
        yield Notice()
        yield KeyBar()

    def on_mount(self) -> None:
        for pane, title, placeholder in (
            ("#iterations", "Iterations", ""),
            ("#attempts", "Continuation attempts", " None yet."),
            ("#verdict", "XML validation", "No verdict yet."),
        ):
            self.query_one(pane).border_title = title
            self.query_one(pane, Viewport).placeholder = placeholder
        self._clock = self.set_interval(1, self._tick)
        self._runner.subscribe(self._announce)
        self._draw(moved=True)
        self._announce()

    def on_unmount(self) -> None:
        self._announced.set()
        self._journal.close()

    def _announce(self) -> None:
        """Called from the runner's threads."""
        if not self._announced.is_set():
            self._announced.set()
            self.post_message(self.Changed())

    @on(Changed)
    def _after_burst(self) -> None:
        self.set_timer(BURST_SECONDS, self._catch_up)

    def _catch_up(self) -> None:
        self._announced.clear()
        if (state := self._runner.state).seq == self._scene.state.seq:
            self.query_one(Evidence).show(self._scene)
        else:
            self._look(state)
            self.refresh_bindings()

    def _look(self, state: State) -> None:
        before, self._scene = self._scene, look(self._journal, state, self._selection)
        if self._scene.is_live:
            self._selection = None
        self._draw(moved=(before.place, before.index) != (self._scene.place, self._scene.index))

    def _draw(self, moved: bool) -> None:
        scene, state = self._scene, self._scene.state
        self.query_one("#iterations", Rows).show(
            place_count(state), row_of(state, scene.place), partial(iteration_row, state)
        )
        self.query_one(Evidence).show(scene)
        judged, pane = scene.judged, self.query_one("#verdict", Pager)
        pane.show(verdict(judged), keep_place=not moved)
        earlier = judged.attempt if judged is not scene else None
        pane.border_subtitle = f"of attempt {earlier.number}" if earlier else None
        self._tick()
        if is_ticking(state):
            self._clock.resume()
        else:
            self._clock.pause()

    def _tick(self) -> None:
        """Draws all that shows the time."""
        scene = self._scene
        self.query_one(StatusBar).show(scene.state)
        self.query_one(Notice).show(scene.state)
        self.query_one(Evidence).tick()
        self.query_one("#attempts", Rows).show(
            len(scene.attempts), scene.index, partial(attempt_row, scene, time.time())
        )
        self._changes.publish(scene.state)

    def _select(self, selection: Selection | None) -> None:
        self._selection = selection
        self._look(self._scene.state)

    @on(Rows.Chosen, "#iterations")
    def _select_iteration(self, event: Rows.Chosen) -> None:
        self._select(Selection(place_at(self._scene.state, event.rows.cursor)))

    @on(Rows.Chosen, "#attempts")
    def _select_attempt(self, event: Rows.Chosen) -> None:
        self._select(Selection(self._scene.place, event.rows.cursor))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        command = run_keys.COMMANDS.get(action)
        return command is None or self._runner.state.accepts(command)

    def _send(self, command: c.Command | None) -> None:
        if command:
            self._runner.send(command)

    def action_abort(self) -> None:
        self._send(c.AbortRequested())

    def action_pause(self) -> None:
        self._send(c.PauseRequested())

    def action_tolerate(self) -> None:
        self._send(c.FailuresTolerated())

    def action_continue(self) -> None:
        hold = self._runner.state.hold
        if hold and hold.reason in ("edits", "overlap"):
            self.app.push_screen(steering.edits_question(hold), self._send)
        else:
            self._send(c.ContinueRequested())

    def action_retry(self) -> None:
        asked = self._runner.state

        def send(command: c.Command | None) -> None:
            # The run goes on behind the dialog, and a discard must not hit a later step.
            if command and live_place(self._runner.state) != live_place(asked):
                self.notify("The run has moved on, so nothing was retried.", severity="warning")
            else:
                self._send(command)

        self.app.push_screen(steering.RetryDialog(asked, self._runner.agents), send)

    def action_agent(self) -> None:
        dialog = steering.AgentDialog(self._runner.state, self._runner.agents)
        self.app.push_screen(dialog, self._send)

    def action_note(self) -> None:
        self.app.push_screen(steering.NoteDialog(), self._send)

    def action_limits(self) -> None:
        self.app.push_screen(LimitsDialog(self._runner.state), self._send)

    def action_history(self, search: bool) -> None:
        history = HistoryScreen(self._runner.run, self._scene.state, self._changes, search)
        self.app.push_screen(history)

    def action_diff(self) -> None:
        evidence = self.query_one(Evidence)
        evidence.switch("output" if evidence.tab == "diff" else "diff")

    def action_turn(self, by: int) -> None:
        evidence = self.query_one(Evidence)
        evidence.switch(TABS[(TABS.index(evidence.tab) + by) % len(TABS)])

    def action_live(self) -> None:
        self._select(None)
        self.query_one(Output).action_jump(1)

    def action_help(self) -> None:
        sections = {
            "Steer": run_keys.STEERING,
            "Look": run_keys.LOOKING,
            "In a pane": [*Output.BINDINGS, *Viewport.BINDINGS],
        }
        self.app.push_screen(HelpDialog(sections))
