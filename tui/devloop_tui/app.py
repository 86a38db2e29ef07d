"""Wires the screens to a runner, and sees to it that the runner never outlives them."""

import asyncio
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.message import Message

from devloop_core.errors import Problem
from devloop_core.runner.options import Options
from devloop_core.views.text import plain
from devloop_tui.drawing.ink import ink
from devloop_tui.drive import Drive, RewindWanted
from devloop_tui.screens.dialog import Question
from devloop_tui.screens.start import StartScreen
from devloop_tui.shell import Shell
from devloop_tui.signals import Signals

if TYPE_CHECKING:
    from devloop_core.loop.state import State
    from devloop_core.runner.engine import Runner

_RUN_SCREEN_DEPTH = 2


class DevloopApp(Shell):
    """Once it has ended, `final_state` and `problem` say how."""

    TITLE = "devloop-tui"
    CSS_PATH: ClassVar = ["app.tcss", "shell.tcss"]
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", "Quit", show=False)]

    class RunnerFailed(Message): ...

    def __init__(self, cwd: Path, options: Options, task: str, start: bool) -> None:
        super().__init__()
        self._start_screen = StartScreen(cwd, options, task, start)
        self.wants_demo = False
        self._signals = Signals(lambda text: self._driver.write(text) if self._driver else None)
        self._drive: Drive | None = None
        self._quit_question: Question[bool] | None = None

    @property
    def runner(self) -> "Runner | None":
        return self._drive.runner if self._drive else None

    @property
    def final_state(self) -> "State | None":
        return self.runner.state if self.runner else None

    @property
    def problem(self) -> Problem | None:
        error = self._drive.error if self._drive else self._start_screen.problem
        return error if isinstance(error, Problem) else None

    def on_mount(self) -> None:
        self.push_screen(self._start_screen)
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self._leave)

    @on(StartScreen.Launched)
    def _show_run(self, event: StartScreen.Launched) -> None:
        from devloop_tui.screens.run import RunScreen

        self._signals.follow(event.runner)
        self._drive = Drive(event.runner, lambda: self.post_message(self.RunnerFailed()))
        self.switch_screen(RunScreen(event.runner))

    @on(RewindWanted)
    async def _rewind(self, event: RewindWanted) -> None:
        while len(self.screen_stack) > _RUN_SCREEN_DEPTH:
            await self.pop_screen()
        try:
            # No key is read meanwhile, so nothing can open over the screen that is replaced.
            if self._drive and (runner := await asyncio.to_thread(self._drive.rewind, event.to)):
                self._show_run(StartScreen.Launched(runner))
        except Problem as problem:
            self.notify(plain(str(problem)), title="No rewind", severity="error", markup=False)

    def action_demo(self) -> None:
        self.wants_demo = True
        self.exit()

    @on(RunnerFailed)
    def _give_up(self) -> None:
        if self._drive and self._drive.error and not self.problem:
            raise self._drive.error
        self.exit()

    async def action_quit(self) -> None:
        """Asks while an agent or a check runs. Asking to quit again is an answer."""
        busy = self.runner and self.runner.state.status == "running"
        if not busy or self._quit_question in self.screen_stack:
            self._leave()
            return
        text = ink("What is running is stopped. The files stay, and the run can be resumed.")
        self._quit_question = Question("Quit?", text, [("y,q", "Quit", True)])
        self.push_screen(self._quit_question, lambda sure: self._leave() if sure else None)

    def _leave(self) -> None:
        # The runner first: after a hang-up, closing the terminal may not go smoothly.
        if self.runner:
            self.runner.leave()
        self.exit()

    def on_unmount(self) -> None:
        """Textual sends this however the app ends, after an exception too."""
        self._signals.close()
        if self._drive:
            self._drive.end()
