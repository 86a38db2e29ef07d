"""The limit on files, and the cost of staying under it."""

import os
import resource
import shutil
import subprocess
import sys

import pytest

from devloop_core.workspace.exclusions import MOST_FILES
from tests.support.project import Project

pytestmark = pytest.mark.slow


def make(count):
    return f"mkdir data; seq {count} | split -l 1 -a 4 - data/"


def cost(folder, count):
    """Processor seconds and peak memory of a whole run whose step adds that many files."""
    folder.mkdir()
    project = Project(folder)
    project.script(developer=make(count))
    run = project.spawn("run", "Work", "--config", str(project.config), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(run.pid, 0)
    assert (status, len(project.committed())) == (0, count)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def test_time_and_memory_grow_no_faster_than_the_files_in_a_step(tmp_path):
    small, large = (cost(tmp_path / str(count), count) for count in (1000, 10_000))
    print(small, large)
    assert large[0] < 10 * small[0] and large[1] < 2 * small[1]


def cap_memory():
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


def test_too_many_files_are_refused_unread_in_a_step_and_at_the_start(project):
    # Links to a few files, which are much quicker to make than files.
    many = project.play / "data"
    many.mkdir()
    for number in range(MOST_FILES + 1):
        if number % 1000:
            os.link(many / str(number - number % 1000), many / str(number))
        else:
            (many / str(number)).write_text(str(number))
    project.script(developer='touch work.txt; mv "$PLAY/data" .')
    words = ("run", "Work", "--config", str(project.config))
    objects = project.git("count-objects")
    done = project.cli(*words, preexec_fn=cap_memory, timeout=60)
    said = " ".join((done.stdout + done.stderr).split())
    assert "the limit is 100,000. 100,001 of them are in data." in said
    assert project.git("count-objects") == objects

    project.write({".git/info/exclude": "data/\n"})
    assert (project.resume().status, project.committed()) == ("done", ["work.txt"])

    project.write({".git/info/exclude": ""})
    before = project.calls(), project.git("branch")
    assert "the limit is 100,000" in project.run().hold.message
    assert (project.calls(), project.git("branch")) == before
    shutil.rmtree(project.root / "data")
