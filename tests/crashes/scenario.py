"""A run with everything in it, which can be taken up wherever it was cut off."""

import os
from contextlib import suppress

import psutil

from devloop_core.journal.runs import Runs
from tests.support.programs import require_sandbox
from tests.support.project import Project, verdict

# The agents go by their prompt and the files, so a call that is made again acts the same.
DEVELOPER = """\
if grep -q 'second half' "$PROMPT"; then printf 'first\\nsecond\\n' > work.txt; rm -f old.txt
else echo first > work.txt; fi"""
ANALYST = (
    f"if grep -qi second work.txt; then\n{verdict()}"
    f"else\n{verdict('partial', 'It lacks the second half.')}fi"
)
FORMATTER = "grep -q second work.txt || exit 0; sed -i s/second/SECOND/ work.txt; git add work.txt"


def prepared(folder, sandbox=False):
    folder.mkdir()
    project = Project(folder)
    project.commit({"old.txt": "old\n", "staged.txt": "old\n"})
    project.write({"README.md": "edited\n", "staged.txt": "staged\n", "notes.txt": "untracked\n"})
    project.git("add", "staged.txt")
    project.hook("pre-commit", FORMATTER)
    configure(project, sandbox, checks=["echo covered > coverage.xml"])
    project.script(developer=DEVELOPER, analyst=ANALYST)
    return project


def configure(project, sandbox, **settings):
    if sandbox:
        require_sandbox()
        settings["sandbox"] = ""
    project.configure(**settings)


def stored(project):
    """The latest run, if one has been recorded."""
    return next(iter(Runs(project.root / ".git").all()), None)


def outcome(project):
    """All that must be the same however often the run was cut off."""
    state = stored(project).state()
    return {
        "status": state.status,
        "history": project.git("log", "--format=%T %s"),
        "reported": [c.commit for c in state.commits] == [project.git("rev-parse", "HEAD")],
        "branches": project.git("branch"),
        "git status": project.git("status", "--porcelain"),
        "staged": project.git("diff", "--cached"),
        "files": {p.name: p.read_text() for p in project.root.iterdir() if p.is_file()},
        "taken for the operator's": sorted(state.tree.protected),
        "survivors": survivors(),
    }


def survivors():
    """The living processes of this test's runs, which its scratch home tells from all others."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            env = process.environ()
            tagged = any(name.startswith("DEVLOOP_RUN_") for name in env)
            if tagged and env.get("HOME") == os.environ["HOME"]:
                found.append(process.cmdline())
    return found
