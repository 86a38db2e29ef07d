"""However a run is stopped, nothing of it lives on and it can be resumed."""

import signal
import sys

import pytest

from devloop_core.agents.protocol import OUTPUT_FILE
from devloop_core.loop.commands import AbortRequested
from tests.crashes.scenario import configure, stored, survivors
from tests.crashes.terminal import Terminal
from tests.support.project import CLI, until
from tests.support.steering import LINGER, driven, lingering, settles

pytestmark = pytest.mark.slow

DAEMON = """setsid sh -c 'trap "" TERM HUP; while :; do echo . >> "$PLAY/beat"; sleep .02; done' &
until [ -e "$PLAY/beat" ]; do sleep .01; done"""
FAULTY = """\
import sys
from devloop_tui.cli import main
from devloop_tui.screens.run import RunScreen
RunScreen.action_help = lambda _: 1 / 0
sys.exit(main())
"""


@pytest.fixture
def busy(project):
    project.script(developer=[f"echo Thinking; touch half\n{DAEMON}\n{LINGER}", "touch whole"])
    return project


def resumes_where_it_was(project):
    assert stored(project).state().status in ("interrupted", "paused")
    assert project.resume("ask").status == "done"
    assert (stored(project).call(2) / OUTPUT_FILE).read_text() == "Thinking\n"
    assert project.calls().count("planner one") == 1
    assert (len(project.subjects()), project.committed()) == (2, ["half", "whole"])


@pytest.mark.parametrize("sandbox", [False, True])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["kill-9", "sigterm"])
def test_h5_l6_a_signal_leaves_no_process_and_a_resumable_run(busy, number, sandbox):
    configure(busy, sandbox)
    with busy.spawn("run", "Work", "--config", str(busy.config)) as process:
        lingering(busy)
        process.send_signal(number)
        said = process.communicate()[0]
    if number == signal.SIGTERM:
        assert (process.returncode, survivors()) == (130, [])
        assert "devloop-tui resume 1" in said
    until(lambda: not survivors(), seconds=5)
    resumes_where_it_was(busy)


def test_h5_an_abort_ends_a_daemon_that_ignores_sigterm(busy):
    with driven(busy.start()) as runner:
        lingering(busy)
        runner.send(AbortRequested())
        settles(runner, "paused")
        assert [argv for argv in survivors() if "devloop-guardian" not in argv] == []


def at_work(project, *argv):
    terminal = Terminal([*argv, "Work", "--config", str(project.config)], project.root)
    terminal.until((project.play / "pid").exists)
    return terminal


@pytest.mark.parametrize("mode", ["run", "--start"])
def test_a_closed_terminal_stops_the_run_cleanly(busy, mode):
    with at_work(busy, CLI, mode) as terminal:
        terminal.close()
        terminal.exit_code()
    assert busy.events("RunInterrupted") and survivors() == []
    resumes_where_it_was(busy)


@pytest.mark.parametrize("how", ["quit", "sigterm", "fault"])
def test_h5_the_screen_gives_the_terminal_back_however_it_ends(busy, how):
    program = (sys.executable, "-c", FAULTY) if how == "fault" else (CLI,)
    with at_work(busy, *program, "--start") as terminal:
        terminal.until(lambda: b"Thinking" in terminal.shown)
        assert not terminal.is_usable()
        if how == "sigterm":
            terminal.process.terminate()
        elif how == "quit":
            terminal.press("q")
            terminal.until(lambda: b"Quit?" in terminal.shown)
            terminal.press("y")
        else:
            terminal.press("?")
        assert terminal.exit_code() == (1 if how == "fault" else 130)
        assert terminal.is_usable() and b"devloop-tui resume 1" in terminal.shown
    assert survivors() == []
    resumes_where_it_was(busy)
