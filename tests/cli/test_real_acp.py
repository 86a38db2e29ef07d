"""The whole job with the real OpenCode over ACP, in the sandbox. Only the model is scripted."""

import json

import pytest

from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS, ModelServer, Tool
from tests.support.programs import opencode_environment, require_sandbox

SETTINGS = """\
checks = ["grep -qx hello greeting.txt"]
[agents.bridge]
kind = "acp"
command = ["opencode", "acp"]
"""
COMPLETED = """<development-result><status>completed</status><summary>It greets.</summary>
<commit-subject>Add a greeting</commit-subject></development-result>"""


def model(root):
    def script(request):
        if not request.tools:
            return "A title"
        if "You are the planner" in request.prompt:
            return "<plan><step><title>Greet</title></step></plan>"
        if "You are the reviewer" in request.prompt:
            return "<review><no-findings/></review>"
        if "You are the analyst" in request.prompt:
            # No document at first, so that the retry has to load the session.
            return COMPLETED if request.turn else "It looks good."
        return [
            Tool("write", filePath=str(root / "greeting.txt"), content="hello\n"),
            Tool("bash", command=f"touch {root}/.git/planted; ls", description="Write to .git"),
            "I wrote greeting.txt.",
        ][request.turn]

    return script


@pytest.mark.slow
def test_a_task_becomes_a_verified_commit(project, home):
    require_sandbox()
    project.config.write_text(SETTINGS)
    with ModelServer(model(project.root)) as server:
        asking = {"edit": "ask", "bash": "ask"}
        env = opencode_environment(server.url, home, model="mock/unpriced", permission=asking)
        choices = ["--config", str(project.config), "--agent", "bridge/mock/priced"]
        done = project.cli("run", "Add a greeting", *choices, env=env, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Edit " in done.stdout
    assert "Shell touch " in done.stdout
    assert project.subjects()[-1] == "Add a greeting"
    assert project.committed() == ["greeting.txt"]
    assert not (project.root / ".git" / "planted").exists()
    assert {request.model for request in server.requests if request.tools} == {"priced"}
    # OpenCode reports a session's total, so this fails if the loaded one is counted twice.
    each = (INPUT_TOKENS * 3 + OUTPUT_TOKENS * 15) / 1e6
    asked = sum(1 for request in server.requests if request.tools)
    status = json.loads(project.cli("status", "--json").stdout)
    assert status["cost_usd"] == pytest.approx(asked * each)
