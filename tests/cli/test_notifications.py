"""The notify command as a real program, and the screen's signals on a real terminal."""

import json
import re
import time

import psutil
import pytest

from devloop_tui.signals import BELL, RESTORE_TITLE, SAVE_TITLE, notification
from tests.crashes.terminal import Terminal
from tests.support.project import CLI, verdict

TASK = "- [ ] Work"


def notify(*command, more=""):
    return f"[notify]\ncommand = {json.dumps(command)}\n{more}"


def test_the_command_gets_the_facts_once_for_each_occasion(project):
    told = project.play / "told"
    script = f'echo "$DEVLOOP_RUN $DEVLOOP_STATE $DEVLOOP_REASON|$DEVLOOP_TITLE|$0" >> {told}'
    project.configure(extra=notify("sh", "-c", script, "$HOME;"), continuations=0)
    project.script(analyst=verdict("failed"))
    runner = project.start(f"# Use $(id) password=hunter2\n{TASK}")
    runner.drive()
    assert runner.notifier.finish() == []
    assert told.read_text() == "1 needs_operator attempts|Use $(id) password=[masked]|$HOME;\n"


@pytest.mark.slow
def test_a_failure_is_an_occasion_and_going_back_to_an_old_one_is_none(project):
    told = project.play / "told"
    project.configure(extra=notify("sh", "-c", f"echo $DEVLOOP_STATE >> {told}"))
    project.git("config", "commit.gpgsign", "true")
    project.git("config", "gpg.program", "false")
    assert project.cli("run", TASK, "--config", str(project.config)).returncode == 1
    project.git("config", "commit.gpgsign", "false")
    assert project.cli("resume").returncode == 0
    project.cli("rewind", str(project.events("IterationStarted")[0].seq))
    project.cli("rewind", str(project.events("Rewound")[0].undo))
    assert "done" in project.cli("status").stdout
    assert told.read_text() == "failed\ndone\n"


@pytest.mark.slow
def test_a_command_that_hangs_holds_nothing_up_and_is_ended(project):
    pid = project.play / "pid"
    project.configure(extra=notify("sh", "-c", f"echo $$ > {pid}; sleep 60", more="seconds = 3"))
    runner = project.start(TASK)
    state = runner.drive()
    assert state.status == "done" and time.time() - state.time < 2.5
    assert "was stopped after 3 s" in runner.notifier.finish()[0]
    assert not psutil.pid_exists(int(pid.read_text()))


@pytest.mark.slow
@pytest.mark.parametrize(("program", "how"), [("false", "exited 1"), ("./no", "could not be")])
def test_a_failing_command_is_named_and_does_not_fail_the_run(project, program, how):
    project.configure(extra=notify(program))
    done = project.cli("run", TASK, "--config", str(project.config))
    assert done.returncode == 0 and f"The notify command {how}" in done.stderr


@pytest.mark.parametrize(
    ("environment", "sequence"),
    [
        ({}, "\x1b]9;devloop-tui: a;b: c d\x1b\\"),
        ({"TERM": "xterm-kitty"}, "\x1b]99;;devloop-tui: a;b: c d\x1b\\"),
        ({"TERM": "foot"}, "\x1b]777;notify;devloop-tui: a,b;c d\x1b\\"),
        ({"TMUX": "x"}, "\x1bPtmux;\x1b\x1b]9;devloop-tui: a;b: c d\x1b\x1b\\\x1b\\"),
    ],
)
def test_u2_a_notification_is_in_the_terminals_dialect_and_text_cannot_end_it(
    environment, sequence
):
    assert notification("a;\a\x9cb", "c\x1b\\\x1b]52;c;eA==\a\nd", environment) == sequence


def screen(project):
    return Terminal([CLI, "--start", "--config", str(project.config), "--", TASK], project.root)


def sequences(terminal, number):
    return re.findall(rf"\x1b\]{number};(.*?)\x1b\\", terminal.shown.decode(errors="replace"))


def bells(terminal):
    """The same character also ends some of Textual's own sequences."""
    return re.sub(rb"\x1b\][^\a\x1b]*\a", b"", terminal.shown).count(BELL.encode())


@pytest.mark.slow
def test_the_terminal_is_told_once_for_each_occasion_and_gets_its_title_back(project):
    project.configure(continuations=0)
    project.script(analyst=[verdict("failed"), verdict()])
    with screen(project) as terminal:
        terminal.until(lambda: b"NEEDS YOU" in terminal.shown)
        terminal.press("c")
        terminal.until(lambda: b"DONE" in terminal.shown)
        terminal.press("q")
        assert terminal.exit_code() == 0
    words = [title.partition(" · ")[0] for title in sequences(terminal, 2)]
    assert list(dict.fromkeys(words)) == ["Running", "Needs you", "Done", ""]
    told = [text.partition(" · ")[0] for text in sequences(terminal, 9)]
    assert told == ["devloop-tui: Needs you", "devloop-tui: Done"]
    counts = [terminal.shown.count(each.encode()) for each in (SAVE_TITLE, RESTORE_TITLE)]
    assert (bells(terminal), counts) == (2, [1, 1])


@pytest.mark.slow
def test_each_signal_can_be_turned_off(project):
    project.configure(extra="[notify]\nbell = false\ntitle = false\ndesktop = false")
    with screen(project) as terminal:
        terminal.until(lambda: b"DONE" in terminal.shown)
        terminal.press("q")
        assert terminal.exit_code() == 0
    assert sequences(terminal, "[29]") == [] and bells(terminal) == 0
