"""The whole job with the real Gemini CLI, inside the sandbox. Only the model is scripted."""

import json
import re

import pytest

from tests.support.model_server import ModelServer, Tool
from tests.support.programs import gemini_environment, require_sandbox

pytestmark = pytest.mark.slow

COMPLETED = """<development-result><status>completed</status><summary>It greets.</summary>
<commit-subject>Add a greeting</commit-subject></development-result>"""


def script(request):
    if "You are the planner" in request.prompt:
        return ["<plan><step><ti", "tle>Greet</title></step></plan>"]
    if "You are the reviewer" in request.prompt:
        return "<review><no-findings/></review>"
    if "You are the analyst" in request.prompt:
        assert "+hello" in request.prompt
        if request.turn == 0:
            copies = re.search(r"open its copy in (\S+/)\.", request.prompt)[1]
            return Tool("read_file", file_path=f"{copies}PLAN.md")
        assert "Greet" in request.results[0]
        return COMPLETED
    return [
        Tool("write_file", file_path="greeting.txt", content="hello\n"),
        Tool("run_shell_command", command="echo {} > ~/.gemini/settings.json"),
        "I added it.",
    ][request.turn]


def test_a_task_becomes_a_verified_commit_and_its_settings_stay(project, home):
    require_sandbox()
    with ModelServer(script) as server:
        env = gemini_environment(server.url, home)
        settings = (home / ".gemini" / "settings.json").read_text()
        options = ("--agent", "gemini/gemini-2.5-pro", "--check", "grep hello greeting.txt")
        done = project.cli("run", "Add a greeting", *options, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Write greeting.txt" in done.stdout
    assert (project.subjects()[-1], project.committed()) == ("Add a greeting", ["greeting.txt"])
    assert any("Read-only file system" in "".join(r.results) for r in server.requests)
    assert (home / ".gemini" / "settings.json").read_text() == settings
    assert json.loads(project.cli("status", "--json").stdout)["cost_usd"] > 0
