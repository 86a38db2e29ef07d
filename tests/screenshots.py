"""Makes screenshots/ from the real app, with scripted agents: `python -m tests.screenshots`."""

import asyncio
import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import resvg_py

from tests.agents.events import gets, result, says, stream, uses
from tests.conftest import GIT_CONFIG
from tests.support.project import Project, plan, say, verdict
from tests.tui.operating import HANG, operating

FOLDER = Path(__file__).parent.parent / "screenshots"
SIZE = (120, 30)

TASK = """\
Add CSV import

Customers upload exports from their old bookkeeping program. Accept its headers in any
order, convert its dates, and report each bad row with its line number."""
STEPS = ("Parse the headers", "Convert the dates", "Report bad rows", "Document the format")
CHECK = """\
#!/bin/sh
if grep -qs strptime src/dates.py; then
    echo '2 failed, 12 passed in 0.41s'; exit 1
fi
echo '14 passed in 0.38s'
"""
DATES = """\
from datetime import date, datetime


def parse_date(text: str) -> date:
    return datetime.strptime(text.strip(), "%d.%m.%Y").date()
"""
PARTIAL = """\
<development-result>
  <status>partial</status>
  <summary>Full dates parse & round-trip, but 03.04.99 is rejected.</summary>
  <files-changed>src/dates.py</files-changed>
  <next-steps>Handle two-digit years.</next-steps>
</development-result>"""


def streamed(*events):
    return say(stream(*events).decode().rstrip())


def tool(id, name, output, failed=False, **given):
    return uses(id, name, **given), gets(id, output, failed)


def second_attempt():
    test = {"command": "pytest -q"}
    edit = {"old_string": "a\nb\nc", "new_string": "\n".join(map(str, range(12)))}
    return streamed(
        says("The analyst is right about 03.04.99. I'll start from the tests."),
        *tool("1", "Read", "…", file_path="tests/test_dates.py"),
        *tool("2", "Grep", "…", pattern="parse_date"),
        *tool("3", "Bash", "2 failed, 12 passed in 0.41s", failed=True, **test),
        says("Two-digit years need a pivot. The oldest export is from 1987."),
        *tool("4", "Edit", "Done.", file_path="src/dates.py", **edit),
        *tool("5", "Write", "Done.", file_path="tests/test_pivot.py", content="a\nb\nc\nd\ne\nf"),
        *tool("6", "Bash", "..................\n16 passed in 0.38s", **test),
        says("Both forms parse now. One more look, for callers that pass a year alone."),
        uses("7", "Grep", pattern="parse_year"),
    )


def stage(folder):
    """`claude` is a script that prints Claude Code's stream; `local` prints plain text."""
    project = Project(folder)
    project.root = project.root.rename(folder / "ledger")
    project.commit({"src/__init__.py": "", "tests/__init__.py": ""})
    project.write({"notes.md": "Ask about the 1987 export.\n"})
    (project.play / "pytest").write_text(CHECK)
    (project.play / "pytest").chmod(0o755)
    os.environ["PATH"] = f"{project.play}{os.pathsep}{os.environ['PATH']}"
    agent = project.play / "agent"
    project.config.write_text(
        'checks = ["pytest -q"]\n'
        '[roles]\ndeveloper = "claude"\nplanner = "local"\nanalyst = "local"\n'
        f'[agents.claude]\nkind = "claude"\ncommand = ["{agent}", "claude"]\n'
        f'[agents.local]\nkind = "command"\ncommand = ["{agent}", "local"]\n'
    )
    done = streamed(says("Done."), result(total_cost_usd=0.27))
    project.script(
        planner=plan(*STEPS),
        developer=[
            f"echo 'HEADERS = ()' > src/headers.py\n{done}",
            f"sleep 3\n{{ {say(DATES.rstrip())}}} > src/dates.py\n{done}",
            f"sleep 1; echo >> src/dates.py; echo > tests/test_pivot.py\n{second_attempt()}{HANG}",
        ],
        analyst=[verdict(summary="Headers are read in any order."), say(PARTIAL)],
    )
    return project


def save(app, path):
    # The renderer has neither the web font that Textual names nor a fallback for it.
    svg = app.export_screenshot()
    svg = re.sub(r"font-family: Fira Code[^;]*", "font-family: DejaVu Sans Mono", svg)
    svg = svg.replace("font-family: arial", "font-family: DejaVu Sans")
    svg = svg.replace("font-size: 20px", "font-size: 20.3px")
    path.write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg)))


async def shoot(project, target):
    async with operating(project, TASK, start=False, size=SIZE) as operator:
        await operator.sees("devloop/add-csv-import")
        save(operator.app, target / "start.png")
        await operator.press("enter")
        await operator.sees("parse_year", "changing")
        await operator.press("up", "up", "up", "enter")
        await operator.sees("│ command: pytest -q")
        save(operator.app, target / "run.png")
        await operator.click("1 claude")
        await operator.press("d")
        await operator.sees("strptime")
        save(operator.app, target / "diff.png")
        await operator.press("h")
        await operator.sees("History")
        while "XmlValidated ─" not in operator.text():
            await operator.press("k")
        save(operator.app, target / "history.png")


def main(target=FOLDER):
    with TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        (home / ".gitconfig").write_text(GIT_CONFIG)
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=str(home), LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
        target.mkdir(exist_ok=True)
        asyncio.run(shoot(stage(home), target))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
