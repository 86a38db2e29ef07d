"""The entry point. It imports next to nothing until it knows what is asked for."""

import os
import sys
from importlib import import_module

from devloop_core.errors import Problem
from devloop_tui.arguments import parse

WRONG_USAGE = 2
STOPPED = 130
PIPE_CLOSED = 141


def main() -> int:
    arguments = parse(sys.argv[1:])
    module, _, function = arguments.handler.partition(":")
    try:
        code: int = getattr(import_module(f"devloop_tui.{module}"), function)(arguments)
        sys.stdout.flush()
    except Problem as problem:
        from devloop_core.views.text import plain

        print(plain(f"devloop-tui: {problem.cause}\n{problem.remedy}"), file=sys.stderr)
        return WRONG_USAGE
    except KeyboardInterrupt:
        return STOPPED
    except BrokenPipeError:
        # Python flushes once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return code
