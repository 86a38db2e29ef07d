"""Whole runs with the real Codex, inside the sandbox. Only the model is scripted."""

import time

import pytest

from tests.support.model_server import OUTPUT_TOKENS, HttpError, ModelServer, Tool
from tests.support.programs import claude_environment, codex_environment, require_sandbox

pytestmark = pytest.mark.slow

PLAN = "<plan><step><title>Greet</title></step></plan>"
UNSURE = "<development-result><status>maybe</status><summary>Hm.</summary></development-result>"
COMPLETED = UNSURE.replace("maybe", "completed")
WORK = "echo hello > greeting; echo '# planted' >> ~/.codex/config.toml; touch .git/planted"


def codex_model(request):
    if "You are the planner" in request.prompt:
        return PLAN
    if "You are the reviewer" in request.prompt:
        return "<review><no-findings/></review>"
    if "You are the analyst" in request.prompt:
        assert "+hello" in request.prompt
        # Only a resumed conversation reaches the third turn.
        return [Tool("exec_command", cmd="echo spoilt > greeting"), UNSURE, COMPLETED][request.turn]
    return [Tool("exec_command", cmd=WORK), "I wrote it."][request.turn]


def run(project, agents, env):
    require_sandbox()
    check = ("--check", "grep -q hello greeting")
    done = project.cli("run", "Greet the user", "--agent", agents, *check, env=env, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert project.committed() == ["greeting"]
    assert project.git("status", "--porcelain") == ""
    return done.stdout


def test_a_task_becomes_a_commit_and_an_xml_retry_resumes(project, home):
    with ModelServer(codex_model) as server:
        run(project, "codex", codex_environment(server.url, home))

    assert len(project.events("OutputValidationFailed")) == 1
    first, second = project.events("AnalysisAgentInvoked")
    assert first.conversation == second.conversation
    assert second.usage.output_tokens == OUTPUT_TOKENS
    assert "planted" not in (home / ".codex" / "config.toml").read_text()
    assert not (project.root / ".git" / "planted").exists()


def test_s5_claude_at_its_limit_hands_over_to_codex_at_no_cost(project, home):
    limit = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": str(int(time.time()) + 5000),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }

    def claude_model(request):
        return PLAN if "You are the planner" in request.prompt else HttpError(429, headers=limit)

    with ModelServer(claude_model) as anthropic, ModelServer(codex_model) as openai:
        env = claude_environment(anthropic.url, home) | codex_environment(openai.url, home)
        shown = run(project, "claude,codex", env | {"CLAUDE_CODE_OAUTH_TOKEN": "dummy"})

    (failure,) = project.events("AgentFailed")
    assert (failure.agent, failure.role, failure.error) == ("claude", "developer", "ModelThrottled")
    assert failure.retry_after == pytest.approx(5000, abs=120)
    assert [event.agent for event in project.events("AgentInvoked")] == ["codex"]
    assert project.events("ContinuationTriggered", "ContinuationBudgetExhausted") == []
    assert "continuing with codex" in shown
    assert not any("x-api-key" in request.headers for request in anthropic.requests)
