"""Opening the app, and what stays in the terminal after it."""

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from devloop_core.errors import Problem
from devloop_tui.request import options_of, task_of


def show(arguments: Namespace) -> int:
    options, task = options_of(arguments), task_of(arguments)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("The screen needs a terminal.", 'Without one, use: devloop-tui run "TASK"')

    from devloop_tui.app import DevloopApp

    app = DevloopApp(Path.cwd(), options, task, arguments.start)
    app.run()
    code = app.return_code or 0
    if app.final_state:
        from devloop_core.views.summary import exit_code, summary

        with suppress(OSError):  # The terminal may be gone.
            print(summary(app.final_state), flush=True)
        code = code or exit_code(app.final_state)
    if app.problem:
        raise app.problem
    return code
