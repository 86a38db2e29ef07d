"""The whole job with the real OpenCode, inside the sandbox. Only the model is scripted."""

import json

import pytest

from tests.support.model_server import ModelServer, Tool
from tests.support.programs import opencode_environment, require_sandbox

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

PLAN = "<plan><step><title>Greet</title></step></plan>"
COMPLETED = """<development-result><status>completed</status><summary>It greets.</summary>
<commit-subject>Add a greeting</commit-subject></development-result>"""


def script(request):
    if "You are the planner" in request.prompt:
        return PLAN
    if "You are the reviewer" in request.prompt:
        return "<review><no-findings/></review>"
    if "You are the analyst" in request.prompt:
        assert "+hello" in request.prompt
        return COMPLETED
    return [
        Tool("write", filePath="greeting.txt", content="hello\n"),
        Tool("bash", command="git mv README.md README; touch ~/.config/opencode/outside"),
        "I added the greeting.",
    ][request.turn]


def test_a_task_becomes_a_verified_commit(project, home):
    require_sandbox()
    # OpenCode wants to write in every folder of settings, which a read-only role cannot.
    project.commit({".opencode/opencode.json": '{"$schema": "https://opencode.ai/config.json"}'})
    (home / ".opencode").mkdir()
    with ModelServer(script) as server:
        env = opencode_environment(server.url, home)
        options = ["--agent", "opencode/mock/priced", "--check", "grep hello greeting.txt"]
        done = project.cli("run", "Greet", *options, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Write greeting.txt" in done.stdout
    assert project.subjects()[-1] == "Add a greeting"
    assert project.committed() == ["README", "greeting.txt"]
    assert project.git("status", "--porcelain") == ""
    assert not (home / ".config/opencode/outside").exists()
    assert json.loads(project.cli("status", "--json").stdout)["cost_usd"] == pytest.approx(0.0036)
