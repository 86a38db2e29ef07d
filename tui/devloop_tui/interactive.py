"""Opening the app, and what stays in the terminal after it."""

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from devloop_core.errors import Problem
from devloop_core.runner.options import Options
from devloop_core.views.text import plain
from devloop_tui.request import options_of, task_of


def show(arguments: Namespace) -> int:
    options, task = options_of(arguments), task_of(arguments)
    require_terminal('devloop-tui run "TASK"')
    return open_app(Path.cwd(), options, task, arguments.start)


def require_terminal(instead: str) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("The screen needs a terminal.", f"Without one, use: {instead}")


def open_app(cwd: Path, options: Options, task: str, start: bool) -> int:
    from devloop_tui.app import DevloopApp

    app = DevloopApp(cwd, options, task, start)
    app.run()
    if app.wants_demo:
        from devloop_tui.demo import watch

        return watch()
    code = app.return_code or 0
    if app.final_state:
        from devloop_core.views.summary import exit_code, summary

        with suppress(OSError):  # The terminal may be gone.
            print(summary(app.final_state), flush=True)
        code = code or exit_code(app.final_state)
    for failure in app.runner.notifier.finish() if app.runner else ():
        with suppress(OSError):
            print(plain(f"devloop-tui: {failure}"), file=sys.stderr)
    if app.problem:
        raise app.problem
    return code
