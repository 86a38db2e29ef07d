"""Where a repository's runs are kept, and which process owns one."""

import fcntl
import time
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import IO

from devloop_core.errors import Problem
from devloop_core.journal.store import Journal, damaged
from devloop_core.loop.state import Hold, State

JOURNAL_FILE = "journal.db"


def try_lock(path: Path) -> IO[str] | None:
    """The lock lasts until the file is closed or the process dies, so it is never stale."""
    file = path.open("a")
    # `is_locked` holds the lock for a moment, which must not pass for an owner.
    for _ in range(10):
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.01)
        else:
            return file
    file.close()
    return None


def is_locked(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


@dataclass(frozen=True)
class StoredRun:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def lock(self) -> Path:
        return self.folder / "owner.lock"

    @property
    def epitaph(self) -> Path:
        return self.folder / "died"

    @property
    def collected(self) -> Path:
        """Exists once `gc` has begun to free the run."""
        return self.folder / "collected"

    def require_whole(self) -> None:
        if self.collected.exists():
            raise Problem(
                f"`gc` has removed the transcripts and snapshots of run {self.id}, "
                "so it can be neither resumed nor rewound.",
                "Use git to go back, or start a new run.",
            )

    def died_at(self) -> int | None:
        """When its last owner was killed, in nanoseconds, if that has yet to be dealt with."""
        return self.epitaph.stat().st_mtime_ns if self.epitaph.exists() else None

    def call(self, number: int) -> Path:
        """Holds the call's prompt, output, final message and archived XML."""
        return self.folder / "calls" / str(number)

    def journal(self) -> Journal:
        return Journal(self.folder / JOURNAL_FILE)

    def state(self) -> State:
        """As the journal has it, except that a run whose owner died is interrupted."""
        owned = is_locked(self.lock)
        with closing(self.journal()) as journal:
            state = journal.state()
        if not state.seq:
            raise damaged(self.folder / JOURNAL_FILE, "it holds no events")
        if state.status in ("running", "waiting") and not owned:
            return replace(state, hold=Hold("interrupted"))
        return state


class Runs:
    """Runs are numbered from 1, and shared by all of a repository's work trees."""

    def __init__(self, git_common_dir: Path) -> None:
        self._home = git_common_dir / "devloop"
        self._folder = self._home / "runs"

    def all(self) -> list[StoredRun]:
        """The latest first."""
        found = (path.parent for path in self._folder.glob(f"*/{JOURNAL_FILE}"))
        folders = [folder for folder in found if folder.name.isdecimal()]
        return [StoredRun(f) for f in sorted(folders, key=lambda folder: -int(folder.name))]

    def find(self, run: str | None) -> StoredRun:
        runs = self.all()
        if not runs:
            raise Problem("This repository has no runs.", 'Start one with: devloop-tui "TASK"')
        for stored in runs:
            if run in (None, stored.id):
                return stored
        raise Problem(f"There is no run {run}.", f"The latest is run {runs[0].id}.")

    def create(self) -> StoredRun:
        """An empty folder, which counts as a run once it holds a journal."""
        self._home.mkdir(mode=0o700, exist_ok=True)
        self._folder.mkdir(exist_ok=True)
        taken = (int(path.name) for path in self._folder.iterdir() if path.name.isdecimal())
        numbers = count(max(taken, default=0) + 1)
        while True:
            folder = self._folder / str(next(numbers))
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            return StoredRun(folder)
