"""kill -9 at every point of a run, each time from the same beginning, and then a resume."""

import multiprocessing
import os
import random
import shutil
import signal
import time
from itertools import count

import pytest

from devloop_core.journal.store import Journal
from devloop_core.loop.commands import AbortRequested
from devloop_core.runner import launch
from devloop_core.workspace.git import Git
from tests.crashes.scenario import outcome, prepared, stored, survivors
from tests.support.project import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

STATUS = " M README.md\nM  staged.txt\n?? coverage.xml\n?? notes.txt"
RANDOM_KILLS = 12
FINISHED = ("PlannerInvoked", "AgentInvoked", "AnalysisAgentInvoked", "ReviewerInvoked")
# A kill after any other command leaves what a kill before it does.
WRITING = {"update-ref", "symbolic-ref", "update-index", "read-tree", "commit-tree"}


def finish(project):
    if not stored(project):
        project.run()
    elif stored(project).state().status != "done":
        project.resume("ask")


def rewind_and_undo(project):
    """Whatever is left of going back to the start, and from there to the end again."""
    if stored(project).state().rewind:
        # Resuming completes the rewind. The abort keeps it from working on from there.
        launch.resume(project.root, None, "ask", steering=[AbortRequested()]).drive()
    if not project.events("Rewound"):
        launch.rewind(project.root, None, 1).drive()
    if len(rewinds := project.events("Rewound")) == 1:
        assert (len(project.subjects()), project.read("old.txt")) == (2, "old\n")
        assert project.git("status", "--porcelain") == STATUS
        launch.rewind(project.root, None, rewinds[0].undo).drive()


def around_appends(point):
    append = Journal.append

    def appending(*arguments):
        point()
        state = append(*arguments)
        point()
        return state

    Journal.append = appending


def after_git_writes(point):
    run = Git._run

    def running(git, arguments, *rest, **named):
        done = run(git, arguments, *rest, **named)
        if arguments[0] in WRITING:
            point()
        return done

    Git._run = running


def dies(project, operate, place_points, fatal):
    """Whether a forked runner got as far as the point with that number."""

    def live():
        passed = count(1)
        place_points(lambda: next(passed) == fatal and os.kill(os.getpid(), signal.SIGKILL))
        operate(project)

    child = multiprocessing.get_context("fork").Process(target=live)
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return child.exitcode != 0


@pytest.mark.parametrize(
    ("operate", "place_points", "sandbox", "points"),
    [
        (finish, around_appends, False, 102),
        (finish, around_appends, True, 102),
        (finish, after_git_writes, False, 24),
        (rewind_and_undo, around_appends, False, 12),
        (rewind_and_undo, around_appends, True, 12),
        (rewind_and_undo, after_git_writes, False, 20),
    ],
)
def test_l6_a_run_killed_at_any_point_ends_as_an_undisturbed_one(
    tmp_path, operate, place_points, sandbox, points
):
    project = prepared(tmp_path / "project", sandbox)
    if operate is not finish:
        finish(project)
    shutil.copytree(tmp_path / "project", tmp_path / "beginning")
    operate(project)
    expected = outcome(project) | {"calls": project.calls()}
    assert (expected["status"], expected["reported"], expected["survivors"]) == ("done", True, [])
    assert (expected["git status"], project.read("work.txt")) == (STATUS, "first\nSECOND\n")
    assert len(project.events("ContinuationTriggered", "HookRewroteFiles", "ReviewValidated")) == 3

    for fatal in count(1):
        shutil.rmtree(tmp_path / "project")
        shutil.copytree(tmp_path / "beginning", tmp_path / "project")
        if not dies(project, operate, place_points, fatal):
            break
        if (run := stored(project)) and run.state().status == "done":
            until(lambda: not survivors())  # There may be no resume to end the watcher.
        operate(project)
        assert outcome(project) | {"calls": project.calls()} == expected, f"point {fatal}"
    assert fatal - 1 == points


@pytest.mark.parametrize("sandbox", [False, True])
def test_l6_the_program_killed_at_random_times_ends_as_an_undisturbed_one(tmp_path, sandbox):
    def command(project):
        return ("resume",) if stored(project) else ("run", "Work", "--config", str(project.config))

    calm = prepared(tmp_path / "calm", sandbox)
    assert calm.cli(*command(calm)).returncode == 0
    seconds = calm.events()[-1].time - calm.events()[0].time
    chance, kills = random.Random(5), 0
    while kills < RANDOM_KILLS:
        project, before = prepared(tmp_path / str(kills), sandbox), kills
        while not stored(project) or stored(project).state().status != "done":
            with project.spawn(*command(project), "--json") as process:
                process.stdout.readline()  # The time that Python takes to start is no test.
                time.sleep(chance.uniform(0, seconds / 2))
                process.kill()
            assert process.returncode in (0, -signal.SIGKILL)
            kills += 1
        until(lambda: not survivors())
        assert outcome(project) == outcome(calm)
        assert len(project.calls()) <= len(calm.calls()) + kills - before
        assert len(project.events(*FINISHED)) == len(calm.calls())
