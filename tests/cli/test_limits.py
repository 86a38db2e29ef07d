"""The stated limits, through the installed program and under a cap on its memory.

With `-s`, each test prints what it measured.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

from tests.agents.events import gets, result, stream
from tests.support.project import CLI, say

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS"),
]

CAP = 450_000_000
# A process of its own, because a child's peak memory starts at that of whoever forked it.
CAPPED = f"""\
import os, resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}))
# Otherwise glibc reserves 64 MB of addresses, not of memory, for each thread.
code = subprocess.call(sys.argv[1:], env=os.environ | dict(MALLOC_ARENA_MAX="1"))
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{{code}} {{used.ru_maxrss * 1024 / 1e6}} {{used.ru_utime + used.ru_stime}}")
"""


@dataclass
class Outcome:
    code: int
    said: str
    megabytes: float


@pytest.fixture
def capped(project):
    def run(*arguments, label="", **how):
        done = subprocess.run(
            [sys.executable, "-S", "-c", CAPPED, CLI, *arguments],
            cwd=project.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **how,
        )
        said, code, megabytes, seconds = done.stdout.rsplit(maxsplit=3)
        print(f"\n{label or arguments[0]}: {float(seconds):.2f} s, {float(megabytes):.0f} MB")
        assert "Traceback" not in said
        return Outcome(int(code), said, float(megabytes))

    yield run
    shutil.rmtree(project.root / ".git" / "devloop", ignore_errors=True)


def document(summary):
    return (
        "<development-result><status>completed</status>"
        f"<summary>{summary}</summary></development-result>"
    )


@pytest.mark.parametrize("is_endless", [False, True], ids=["sparse 8 GB", "endless"])
@pytest.mark.parametrize(
    ("arguments", "limit"),
    [(["run"], "200 kB"), (["run", "Go", "--config"], "64 kB"), (["validate"], "4 MB")],
    ids=["task", "settings", "result"],
)
def test_a_huge_file_is_refused(project, capped, arguments, limit, is_endless):
    with (project.play / "huge").open("wb") as file:
        file.truncate(8 * 10**9)
    outcome = capped(*arguments, "/dev/zero" if is_endless else project.play / "huge")
    assert outcome.code != 0 and f"limit of {limit}" in outcome.said
    assert project.git("branch") == "* main"


def test_an_endless_standard_input_is_refused(capped):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        outcome = capped("run", "-", stdin=endless.stdout)
    assert outcome.code != 0 and "limit of 200 kB" in outcome.said


@pytest.mark.parametrize(
    ("summary", "cause"),
    [("<a>" * 40_000 + "</a>" * 40_000, "100 deep"), ("<a>" * 1_000_000, "100,000 tags")],
    ids=["depth", "tags"],
)
def test_a_document_that_is_too_intricate_is_refused(project, capped, summary, cause):
    project.write({"result.xml": document(summary)})
    outcome = capped("validate", "result.xml")
    assert outcome.code == 1 and cause in outcome.said


def test_entities_are_never_expanded(project, capped):
    bomb = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    doctype = f'<!DOCTYPE r [<!ENTITY e0 "ha">{bomb}<!ENTITY file SYSTEM "README.md">]>'
    project.write({"result.xml": doctype + document("&e12; &file;")})
    outcome = capped("validate", "result.xml", "--json")
    assert outcome.code == 0 and '"&e12; &file;"' in outcome.said


def test_a_call_that_prints_too_much_is_ended(project, capped):
    project.script(developer="truncate -s 5G /dev/stdout; sleep 600")
    outcome = capped("run", "- [ ] Go", "--config", project.config)
    assert outcome.code == 3 and "printing over 4 GiB" in outcome.said


@pytest.mark.parametrize("kind", ["command", "claude"])
@pytest.mark.parametrize("shape", ["lines", "one line"])
def test_u4_a_flood_of_output_leaves_memory_flat(project, capped, kind, shape):
    line = stream(gets("1", "x" * 900)).decode().strip()
    source = f"yes '{line}'" if shape == "lines" else "cat /dev/zero"
    program = project.play / "flood"
    agent = f'[agents.flood]\nkind = "{kind}"\ncommand = ["{program}"]'
    roles = {role: ["one"] for role in ("planner", "analyst", "reviewer")}
    project.configure(developer=["flood"], roles=roles, extra=agent)
    peaks = []
    for megabytes in (50, 500):
        program.write_text(
            '#!/bin/sh\n[ "$DEVLOOP_ROLE" ] || exit 1\necho more >> work.txt\n'
            f"{source} | head -c {megabytes}000000; echo\n{say(json.dumps(result('Done.')))}"
        )
        program.chmod(0o755)
        label = f"{kind}, {megabytes} MB, {shape}"
        outcome = capped("run", "- [ ] Go", "--config", project.config, label=label)
        assert outcome.code == 0, outcome.said
        peaks.append(outcome.megabytes)
    assert max(path.stat().st_size for path in project.root.rglob("output")) > 500_000_000
    assert peaks[1] < peaks[0] + 20
