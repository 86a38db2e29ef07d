"""`run` and `resume`."""

import signal
import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from devloop_core.config.limits import change_limits
from devloop_core.errors import Problem
from devloop_core.loop.commands import (
    AgentChosen,
    Command,
    FailuresTolerated,
    NoteAdded,
    RunAborted,
)
from devloop_core.loop.events import Rewound
from devloop_core.loop.values import Treatment
from devloop_core.runner import launch, surveying
from devloop_core.runner.engine import Runner
from devloop_core.runner.options import Options
from devloop_core.tasks import parse_task
from devloop_core.views.summary import exit_code, summary
from devloop_tui.headless.progress import Progress, say
from devloop_tui.request import options_of, task_of


def run(arguments: Namespace) -> int:
    return run_task(Path.cwd(), options_of(arguments), task_of(arguments), arguments.json)


def run_task(cwd: Path, options: Options, text: str, as_json: bool) -> int:
    if options.review_base is None:
        parse_task(text)  # A mistake in it is told first, since looking for agents takes a while.
    found = surveying.survey(cwd, options)
    if found.obstacle:
        raise found.obstacle
    return _drive(launch.start(found, found.task_from(text)), 0, as_json)


def resume(arguments: Namespace) -> int:
    edits: Treatment = "join" if arguments.include_changes else "keep"
    config = None if arguments.config is None else Path(arguments.config).absolute()
    steering: list[Command] = [FailuresTolerated()] if arguments.tolerate_failing else []
    if arguments.agent is not None:
        steering.append(AgentChosen("developer", arguments.agent))
    if arguments.note:
        steering.append(NoteAdded(arguments.note))
    if arguments.limit:
        steering.append(change_limits(dict(map(_key_and_value, arguments.limit))))
    runner = launch.resume(
        Path.cwd(),
        arguments.run,
        edits,
        config,
        steering,
        not arguments.no_sandbox,
        arguments.accept,
    )
    return _drive(runner, runner.state.seq, arguments.json)


def _key_and_value(limit: str) -> tuple[str, str]:
    key, equals, value = limit.partition("=")
    if not equals:
        raise Problem(f"--limit {limit} has no value.", "Write it like --limit cost_usd=20.")
    return key.strip(), value


def rewind(arguments: Namespace) -> int:
    runner = launch.rewind(Path.cwd(), arguments.run, arguments.seq)
    before = runner.state.seq
    _drive(runner, before, arguments.json)
    with closing(runner.run.journal()) as journal:
        rewound = next(journal.of_types(Rewound, after=before), None)
    if rewound and not arguments.json:
        say(f"  Undo     devloop-tui rewind {rewound.undo} {runner.run.id}", sys.stdout)
    return 0 if rewound else 1


def _drive(runner: Runner, shown: int, as_json: bool) -> int:
    signal.signal(signal.SIGINT, lambda *_: runner.leave(RunAborted()))
    signal.signal(signal.SIGTERM, lambda *_: runner.leave())
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, lambda *_: runner.leave())
    try:
        with Progress(runner, shown, as_json):
            state = runner.drive()
    except Problem as problem:
        say(f"devloop-tui: {problem.cause}\n{problem.remedy}", sys.stderr)
        return 1
    say(f"\n{summary(state)}", sys.stderr if as_json else sys.stdout)
    for failure in runner.notifier.finish():
        say(f"devloop-tui: {failure}", sys.stderr)
    return exit_code(state)
