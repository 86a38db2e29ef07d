"""`status` and `events`."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path
from time import localtime, strftime

from devloop_core.journal import codec
from devloop_core.journal.runs import Runs, StoredRun
from devloop_core.views.sentences import describe
from devloop_core.views.summary import status_fields, summary
from devloop_core.workspace.repository import Repository


def stored_run(arguments: Namespace) -> StoredRun:
    return Runs(Repository.find(Path.cwd()).common_dir).find(arguments.run)


def status(arguments: Namespace) -> int:
    state = stored_run(arguments).state()
    print(codec.dumps(status_fields(state)) if arguments.json else summary(state))
    return 0


def events(arguments: Namespace) -> int:
    with closing(stored_run(arguments).journal()) as journal:
        if arguments.json:
            lines = journal.json_lines()
        else:
            lines = (
                f"{e.seq:>4} {strftime('%H:%M:%S', localtime(e.time))} {e.type:<27} {describe(e)}"
                for e in journal.events()
            )
        for line in lines:
            print(line)
    return 0
