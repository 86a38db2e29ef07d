"""`demo`."""

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from devloop_core.runner.demo import prepare
from devloop_tui.interactive import open_app, require_terminal


def demo(arguments: Namespace) -> int:
    if not (arguments.headless or arguments.json):
        require_terminal("devloop-tui demo --headless")
        return watch()

    from devloop_tui.headless.driving import run_task

    root, options, task = prepare(paced=False)
    return _sign_off(root, run_task(root, options, task, arguments.json), arguments.json)


def watch() -> int:
    root, options, task = prepare(paced=True)
    return _sign_off(root, open_app(root, options, task, start=True))


def _sign_off(root: Path, code: int, as_json: bool = False) -> int:
    with suppress(OSError):  # The terminal may be gone.
        words = f"\nThe model was scripted; all else was real. The project is in {root}"
        print(words, file=sys.stderr if as_json else sys.stdout, flush=True)
    return code
