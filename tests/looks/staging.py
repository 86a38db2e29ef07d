"""The project in the pictures, and what its scripted agents do."""

from tests.agents.events import gets, result, says, stream, uses
from tests.support.project import Project, plan, review, say, verdict

TASK = """\
Add CSV import

Customers upload exports from their old bookkeeping program. Accept its
headers in any order, convert its dates, and report each bad row with its
line number."""
STEPS = ("Parse the headers", "Convert the dates", "Report bad rows", "Document the format")
CHECK = """\
#!/bin/sh
if grep -qs strptime src/dates.py; then
    echo '2 failed, 12 passed in 0.41s'; exit 1
fi
echo '14 passed in 0.38s'
"""
CLAUDE = """\
#!/bin/sh
case "$*" in
    --version) echo '2.1.0 (Claude Code)' ;;
    *'auth status') echo '{"loggedIn": true, "authMethod": "claude.ai"}' ;;
    *) exec "$(dirname "$0")/agent" claude ;;
esac
"""
DATES = """\
from datetime import date, datetime


def parse_date(text: str) -> date:
    return datetime.strptime(text.strip(), "%d.%m.%Y").date()
"""
PIVOTED = """\
from datetime import date

PIVOT = 80


def parse_date(text: str) -> date:
    day, month, year = map(int, text.strip().split("."))
    if year < 100:
        year += 1900 if year >= PIVOT else 2000
    return date(year, month, day)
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
        *tool("7", "Grep", "No matches.", pattern="parse_year"),
        result(total_cost_usd=0.41),
    )


def stage(folder):
    """`claude` is a script that prints Claude Code's stream; `local` prints plain text."""
    project = Project(folder)
    project.root = project.root.rename(folder / "ledger")
    project.commit({"src/__init__.py": "", "tests/__init__.py": ""})
    project.write({"notes.md": "Ask about the 1987 export.\n"})
    for name, script in (("pytest", CHECK), ("scripted-claude", CLAUDE)):
        (project.play / name).write_text(script)
        (project.play / name).chmod(0o755)
    agent = project.play / "agent"
    project.config.write_text(
        'checks = ["pytest -q"]\n'
        "[sandbox]\nenabled = false\n"
        '[roles]\ndeveloper = "claude"\nplanner = "local"\nanalyst = "local"\nreviewer = "local"\n'
        f'[agents.claude]\nkind = "claude"\ncommand = ["{project.play}/scripted-claude"]\n'
        f'[agents.local]\nkind = "command"\ncommand = ["{agent}", "local"]\n'
    )
    done = streamed(says("Done."), result(total_cost_usd=0.27))
    unfinished = verdict("partial", "Bad rows are counted, but not named by line.")
    project.script(
        planner=plan(*STEPS),
        developer=[
            f"echo 'HEADERS = ()' > src/headers.py\n{done}",
            f"{{ {say(DATES.rstrip())}}} > src/dates.py\n{done}",
            f"{{ {say(PIVOTED.rstrip())}}} > src/dates.py\n"
            f"echo 'YEARS = (79, 80)' > tests/test_pivot.py\n{second_attempt()}",
            f'echo "ROWS_$TURN = []" >> src/rows.py\n{done}',
        ],
        analyst=[
            verdict(summary="Headers are read in any order."),
            say(PARTIAL),
            verdict(summary="Both forms of the year parse."),
            *[unfinished] * 3,
            verdict(),
        ],
        reviewer=review(("minor", "PIVOT deserves a comment.")),
    )
    return project
