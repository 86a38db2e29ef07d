"""What the operator does between a crash and the resume is reported, and left alone."""

import json
import os
import signal
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.crashes.scenario import stored, survivors
from tests.support.project import plan, until
from tests.support.steering import LINGER, driven, lingering

ONCE = f'[ -e "$PLAY/again" ] || {{ touch "$PLAY/again"; {LINGER}; }}'
STEP = 'touch "step$DEVLOOP_ITERATION"'


@contextmanager
def killed(project, during):
    """Killed on leaving. The developer has written half.txt, and any check has written too."""
    project.script(developer=[f"touch half.txt; {LINGER}", "touch whole.txt"])
    if during == "checks":
        project.script(developer="touch half.txt whole.txt")
        check = f"PLAY={project.play}; [ -e half.txt ] || exit 0; touch coverage.xml; {ONCE}"
        project.configure(checks=[check])
    with project.spawn("run", "Work", "--config", str(project.config)) as process:
        try:
            lingering(project)
            yield process
        finally:
            process.kill()


def watcher_of(process):
    children = psutil.Process(process.pid).children()
    return next(child for child in children if "devloop-guardian" in child.cmdline())


def edit_and_resume(project):
    time.sleep(0.05)  # File times are coarser than the clock.
    project.write({"README.md": "mine\n", "mine.txt": "mine\n"})
    resumed = project.cli("resume")
    assert resumed.returncode == 0, resumed.stdout
    assert "Edits from outside the run: README.md, mine.txt. They stay out" in resumed.stdout
    assert project.read("README.md") == project.read("mine.txt") == "mine\n"
    assert project.committed() == ["half.txt", "whole.txt"]


@pytest.mark.slow
@pytest.mark.parametrize("during", ["call", "checks"])
def test_edits_after_a_crash_are_reported_kept_and_not_committed(project, during):
    with killed(project, during) as process:
        assert process.poll() is None
    until(stored(project).epitaph.exists)
    edit_and_resume(project)


@pytest.mark.slow
def test_after_a_power_loss_edits_since_the_boot_are_the_operators(project, monkeypatch):
    with killed(project, "call") as process:
        watcher_of(process).kill()
    booted, create_time = time.time(), psutil.Process.create_time
    monkeypatch.setattr(
        psutil.Process, "create_time", lambda p: booted if p.pid == 1 else create_time(p)
    )
    time.sleep(0.05)
    project.write({"README.md": "mine\n"})
    state = project.resume()
    assert (state.status, state.tree.protected) == ("done", ("README.md",))
    assert project.committed() == ["half.txt", "whole.txt"]


@pytest.mark.slow
def test_a_resume_that_outruns_the_watcher_does_its_work(project):
    with killed(project, "checks") as process:
        watcher = watcher_of(process)
        watcher.send_signal(signal.SIGSTOP)
    try:
        state = project.resume()
        assert (state.status, state.tree.protected, survivors()) == ("done", (), [])
        assert project.committed() == ["half.txt", "whole.txt"]
        assert not stored(project).epitaph.exists()
    finally:
        if survivors():
            os.kill(watcher.pid, signal.SIGCONT)


@pytest.fixture
def halfway(project):
    """Step A is committed, and B was interrupted."""
    project.script(planner=plan("A", "B"), developer=[STEP, LINGER, STEP])
    with driven(project.start()):
        lingering(project)
    return project


def test_a_commit_of_the_operators_is_named_and_built_on(halfway):
    halfway.commit({"step1": "mine\n"}, "Mine")
    mine = halfway.git("rev-parse", "HEAD")
    resumed = halfway.cli("resume")
    assert resumed.returncode == 0 and f"moved to {mine[:7]}" in resumed.stdout
    assert (halfway.subjects()[1:], halfway.read("step1")) == (["A", "Mine", "B"], "mine\n")


def test_on_another_branch_nothing_is_touched_until_the_operator_is_back(halfway):
    branch = halfway.git("branch", "--show-current")
    halfway.git("switch", "-q", "main")
    assert f"git switch {branch}" in halfway.resume().hold.remedy
    assert halfway.git("status", "--porcelain", "--branch") == "## main"
    halfway.git("switch", "-q", branch)
    assert (halfway.resume().status, halfway.subjects()[1:]) == ("done", ["A", "B"])


@pytest.mark.slow
@pytest.mark.parametrize("how", ["--hard", "--mixed", "pruned"])
def test_commits_that_a_reset_removed_are_asked_about_and_never_reported(halfway, how):
    lost = halfway.git("rev-parse", "HEAD")
    halfway.git("reset", "-q", "--hard" if how == "pruned" else how, "HEAD~")
    if how == "pruned":
        halfway.git("reflog", "expire", "--expire=now", "--all")
        halfway.git("gc", "-q", "--prune=now")
    before = halfway.git("status", "--porcelain")
    held = halfway.cli("resume")
    assert held.returncode == 3 and f"commits of the run: {lost[:7]}" in held.stdout
    assert halfway.git("status", "--porcelain") == before
    resumed = halfway.cli("resume")
    assert resumed.returncode == 0 and f"taken off the branch: {lost[:7]}" in resumed.stdout
    assert (halfway.subjects()[1:], halfway.committed()) == (["B"], ["step2"])
    status = json.loads(halfway.cli("status", "--json").stdout)
    assert status["commits"] == [halfway.git("rev-parse", "HEAD")]


def test_commits_that_are_put_back_count_again(halfway):
    lost = halfway.git("rev-parse", "HEAD")
    halfway.git("reset", "-q", "--hard", "HEAD~")
    assert f"git merge {lost[:7]}" in halfway.resume().hold.remedy
    halfway.git("merge", "-q", lost[:7])
    state = halfway.resume()
    assert (state.status, [commit.subject for commit in state.commits]) == ("done", ["A", "B"])
