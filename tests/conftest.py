"""Every test runs with a scratch home and none of the machine's settings or credentials."""

import os
import signal

import pytest
from hypothesis import settings

from tests.support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Under nohup every program that a test starts would ignore a hang-up.
signal.signal(signal.SIGHUP, signal.SIG_DFL)

KEPT = ("PYTEST_", "DEVLOOP_TEST_", "TEXTUAL_SNAPSHOT_")
GIT_CONFIG = """\
[user]
    name = Test
    email = test@example.invalid
[init]
    defaultBranch = main
"""


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    for name in list(os.environ):
        if name != "PATH" and not name.startswith(KEPT):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "tree").mkdir()
    return tmp_path / "tree"
