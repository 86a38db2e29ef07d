"""Finding and ending every process that descends from one we started."""

import os
import signal
import time
from contextlib import suppress

import psutil

_KILL_SECONDS = 2.0  # A process stuck in the kernel cannot be killed, and must not hang us too.
_SCAN_ROUNDS = 5
_EXEC_WAITS = 50
_IN_MOTION = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Family:
    """The processes that are provably ours, because of a tag in their environment or kinship.

    Neither proof is enough alone: a daemon leaves its parent and its session, and `env -i`
    drops the tag. Members are `psutil.Process` objects, which refuse to signal a reused pid.
    """

    def __init__(self, tag: str, value: str | None = None, *, only_new: bool = False) -> None:
        """Any `value` matches if it is None. `only_new` rules out everything already running."""
        self._tag = tag
        self._value = value
        self._judged = set(psutil.pids()) if only_new else set()
        self._members: dict[int, psutil.Process] = {}
        self._sessions: set[int] = set()
        self._cpu: dict[int, float] = {}
        self._leader: int | None = None

    def adopt(self, pid: int) -> None:
        """Take in a child that leads its own session. Call this before waiting for it."""
        self._leader = pid
        self._judged.add(pid)
        self._sessions.add(pid)
        with suppress(psutil.Error):
            self._members[pid] = psutil.Process(pid)

    def living(self) -> list[psutil.Process]:
        """The members that are alive now, the leader first. Each pid is examined only once."""
        # A member may fork and exit between the listing and the look at it, so list again.
        for _ in range(_SCAN_ROUNDS):
            before = len(self._members)
            self._members = {pid: one for pid, one in self._members.items() if _is_alive(one)}
            pids = set(psutil.pids())
            fresh = pids - self._judged
            self._judged = pids
            self._sessions -= fresh
            self._admit(fresh)
            if not fresh and len(self._members) == before:
                break
        # The number of an empty session may go to a stranger, so it stops being proof.
        inhabited = set()
        for pid in self._members:
            with suppress(OSError):
                inhabited.add(os.getsid(pid))
        self._sessions &= inhabited
        return list(self._members.values())

    def work_done(self) -> float:
        """The processor seconds that the leader's descendants used since this was last asked."""
        used: dict[int, float] = {}
        for member in self.living():
            with suppress(psutil.Error):
                times = member.cpu_times()
                own = 0.0 if member.pid == self._leader else times.user + times.system
                used[member.pid] = own + times.children_user + times.children_system
        earlier, self._cpu = self._cpu, used
        return sum(max(0.0, seconds - earlier.get(pid, 0.0)) for pid, seconds in used.items())

    def end(self, patience: float) -> None:
        """Ask all members to stop, kill those left after `patience`, and block until none is."""
        began = time.monotonic()
        asked: set[psutil.Process] = set()
        while members := self.living():
            waited = time.monotonic() - began
            if waited > patience + _KILL_SECONDS:
                return
            for member in members:
                with suppress(psutil.Error):
                    if waited >= patience:
                        member.kill()
                    elif member not in asked:
                        asked.add(member)
                        member.terminate()
                        member.send_signal(signal.SIGCONT)  # A stopped process hears nothing.
            time.sleep(min(0.02, 0.002 + waited / 20))

    def _admit(self, pids: set[int]) -> None:
        unproven: list[tuple[psutil.Process, int, int]] = []
        for pid in sorted(pids - {os.getpid()}):
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                unproven.append((process, process.ppid(), os.getsid(pid)))
        for process, parent, session in unproven:
            if self._is_kin(parent, session) or self._is_tagged(process):
                self._join(process, session)
        # Pids wrap around, so a child may have come before its parent.
        while kin := [
            (process, session)
            for process, parent, session in unproven
            if process.pid not in self._members and self._is_kin(parent, session)
        ]:
            for process, session in kin:
                self._join(process, session)

    def _join(self, process: psutil.Process, session: int) -> None:
        self._members[process.pid] = process
        if session == process.pid and session != os.getsid(0):
            self._sessions.add(session)

    def _is_kin(self, parent: int, session: int) -> bool:
        return parent in self._members or session in self._sessions

    def _is_tagged(self, process: psutil.Process) -> bool:
        # In the middle of an exec the environment reads as empty. So that is believed only of a
        # process that was already at rest before the read.
        was_at_rest = False
        with suppress(psutil.Error, OSError):
            for _ in range(_EXEC_WAITS):
                if environment := process.environ():
                    value = environment.get(self._tag)
                    return value is not None and self._value in (None, value)
                if was_at_rest:
                    break
                was_at_rest = process.status() not in _IN_MOTION
                if not was_at_rest:
                    time.sleep(0.001)
        return False


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
