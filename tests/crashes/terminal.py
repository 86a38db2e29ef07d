"""A program on a real pseudo-terminal, which is its controlling one."""

import fcntl
import os
import select
import subprocess
import termios
from contextlib import suppress

from tests.support.project import until

ALTERNATE_SCREEN, CURSOR, MOUSE = b"\x1b[?1049", b"\x1b[?25", b"\x1b[?1000"


class Terminal:
    def __init__(self, argv, cwd):
        self.master, slave = os.openpty()
        termios.tcsetwinsize(slave, (30, 100))
        self.modes = termios.tcgetattr(self.master)
        self.shown = b""
        self.process = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**os.environ, "TERM": "xterm-256color"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.close()

    def close(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def press(self, key):
        os.write(self.master, key.encode())

    def until(self, condition):
        """It reads meanwhile, or the program would block on its own output."""
        until(lambda: self._read() or condition())
        self._read()

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None)
        return self.process.returncode

    def is_usable(self):
        def last(mode):
            return self.shown.rpartition(mode)[2][:1]

        restored = (last(ALTERNATE_SCREEN), last(CURSOR), last(MOUSE)) == (b"l", b"h", b"l")
        return restored and termios.tcgetattr(self.master) == self.modes

    def _read(self):
        with suppress(OSError):  # The other side has closed.
            while self.master is not None and select.select([self.master], [], [], 0)[0]:
                self.shown += os.read(self.master, 65536)
