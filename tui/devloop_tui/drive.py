"""The thread in which a run goes on while the app draws it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.message import Message

if TYPE_CHECKING:
    from devloop_core.runner.engine import Runner


@dataclass
class RewindWanted(Message):
    to: int


class Drive:
    """`on_error` is called from that thread if the runner raises. `error` then holds the cause."""

    def __init__(self, runner: "Runner", on_error: Callable[[], object]) -> None:
        self.runner = runner
        self.error: Exception | None = None
        self._on_error = on_error
        self._thread = threading.Thread(target=self._run, name="runner")
        self._thread.start()

    def _run(self) -> None:
        try:
            self.runner.drive(stay=True)
        except Exception as error:
            self.error = error
            self._on_error()

    def rewind(self, to: int) -> "Runner | None":
        """A finished run has been let go, so this blocks to take it over for another Drive."""
        from devloop_core.loop.commands import RewindRequested
        from devloop_core.runner import launch

        if self.runner.state.status != "done":
            self.runner.send(RewindRequested(to))
            return None
        self._thread.join()
        return launch.rewind(self.runner.root, self.runner.run.id, to)

    def end(self) -> None:
        """When this returns no agent is running, and an unfinished run can be resumed."""
        self.runner.leave()
        self._thread.join()
