"""The command line in the test's own process, for where a new one each time would be slow."""

from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from unittest.mock import patch

from devloop_tui.cli import main


@dataclass
class Done:
    code: int
    out: str
    err: str


class Stream(StringIO):
    encoding = "utf-8"


def command(*arguments):
    """Runs in the current folder. Not for one that drives a run, which takes over the signals."""
    out, err = Stream(), Stream()
    with patch("sys.argv", ["devloop-tui", *arguments]), redirect_stdout(out), redirect_stderr(err):
        code = main()
    return Done(code, out.getvalue(), err.getvalue())
