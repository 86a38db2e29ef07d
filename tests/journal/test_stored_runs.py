"""A run that format 1 wrote opens in every later version, and one that cannot open is refused.

format_1/ is the record of a real run with scripted agents. It is never edited or made again.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from devloop_core.journal.runs import Runs
from devloop_core.journal.store import FORMAT
from devloop_core.runner import surveying
from devloop_core.runner.setup import Setup
from tests.support.command_line import command

RECORD = Path(__file__).parent / "format_1"


def execute(run, script):
    with closing(sqlite3.connect(run.folder / "journal.db")) as db:
        db.executescript(script)


@pytest.fixture
def old(project, monkeypatch):
    monkeypatch.chdir(project.root)
    run = Runs(project.root / ".git").create()
    execute(run, (RECORD / "journal.sql").read_text() + "UPDATE checkpoints SET reducer = -1;")
    shutil.copy(RECORD / "setup.json", run.folder)
    return run


def holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then) if isinstance(then, float) else then)


def test_a_run_of_format_1_opens_whole(old):
    status = json.loads(command("status", "--json").out)
    assert holds(status, json.loads((RECORD / "status.json").read_text()))
    assert "Run 1: done · 3 steps" in command("status").out
    types = [json.loads(line)["type"] for line in command("events", "--json").out.splitlines()]
    assert [line.split()[2] for line in command("events").out.splitlines()] == types
    assert len(types) == 142
    assert {"ContinuationTriggered", "AgentFailed", "Rewound", "ReviewValidated"} <= set(types)

    state = old.state()
    subjects = [commit.subject for commit in state.commits]
    assert subjects == ["Read dates", "Write dates", "Fix a review finding"]
    assert (state.review.passes, state.review.minor[0].text) == (2, "A name is unclear.")
    with closing(old.journal()) as journal:
        rewound = journal.state(types.index("Rewound") + 1)
    assert (rewound.status, rewound.iteration, len(rewound.commits)) == ("paused", 3, 2)
    assert Setup.of(old).settings.checks == ("test ! -e broken",)


def refused(words, *commands):
    for arguments in commands:
        done = command(*arguments.split())
        assert (done.code, done.out) == (2, ""), arguments
        assert words in done.err, arguments


def a_new_run_starts(project):
    found = surveying.survey(project.root, project.options())
    assert (found.obstacle, found.unfinished) == (None, None)


READING = ("status", "status --json", "status --cost", "events", "events --json", "gc 1")
DRIVING = ("resume", "rewind 5")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (f"PRAGMA user_version = {FORMAT + 1}", "Upgrade devloop-tui"),
        ("UPDATE events SET type = 'Invented' WHERE seq = 9", "Upgrade devloop-tui"),
        ("UPDATE events SET data = '{\"seq' WHERE seq = 9", "damaged: event 9 cannot be read"),
        ("UPDATE events SET data = '{}' WHERE seq = 1", "damaged: event 1 cannot be read"),
        ("UPDATE events SET type = 'PhaseCompleted' WHERE seq = 9", "damaged: at event 9"),
        ("DELETE FROM events WHERE seq = 9", "damaged: event 9 is missing"),
        ("DELETE FROM events", "damaged: it holds no events"),
    ],
)
def test_a_newer_or_damaged_journal_is_refused_and_stops_no_new_run(project, old, script, words):
    execute(old, script)
    refused(words, *READING, *DRIVING)
    a_new_run_starts(project)


@pytest.mark.parametrize("size", [0, 50, 9000])
def test_a_journal_that_is_cut_off_is_refused(project, old, size):
    path = old.folder / "journal.db"
    path.write_bytes(path.read_bytes()[:size])
    refused("journal.db is damaged", *READING, *DRIVING)
    a_new_run_starts(project)


@pytest.mark.parametrize("text", [None, '{"git_dir', "{}"])
def test_a_damaged_setup_is_refused_and_leaves_the_journal_readable(project, old, text):
    path = old.folder / "setup.json"
    path.unlink() if text is None else path.write_text(text)
    refused("setup.json is damaged", *DRIVING)
    assert command("status").code == 0
    a_new_run_starts(project)


def test_a_setting_of_a_newer_version_is_refused(old):
    path = old.folder / "setup.json"
    path.write_text(path.read_text().replace('"settings": {', '"settings": {"invented": 1,'))
    refused("lacks: settings.invented.\nUpgrade", *DRIVING)


def test_a_whole_run_is_made_beside_a_damaged_one(project, old):
    (old.folder / "journal.db").write_text("Not a journal. " * 20)
    assert project.run(review=False).status == "done"
    assert "Run 2: done" in command("status").out
    swept = json.loads(command("gc", "--older-than", "0", "--json").out)
    assert [[each["run"] for each in swept[key]] for key in ("skipped", "freed")] == [["1"], ["2"]]
