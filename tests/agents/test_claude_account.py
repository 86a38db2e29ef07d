"""Who pays for Claude Code, and what it says when they no longer can."""

import json

import pytest

from devloop_core.agents.catalogue import make_agent
from devloop_core.agents.claude import errors as claude_errors
from devloop_core.agents.claude.adapter import Claude
from devloop_core.agents.protocol import Account
from devloop_core.config.settings import Settings
from devloop_core.fields import Fields
from tests.agents.events import result
from tests.support.model_server import ModelServer
from tests.support.programs import claude_environment


def log_in(home):
    login = {"accessToken": "login", "expiresAt": 4e12, "scopes": ["user:inference"]}
    (home / ".claude").mkdir()
    (home / ".claude" / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("subscribed", "api_key_env", "billing", "sent"),
    [
        (True, None, "your Claude subscription", "Bearer login"),
        (True, "ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY", "dummy"),
        (True, "WORK_KEY", "WORK_KEY", "work"),
        (False, None, "ANTHROPIC_API_KEY", "dummy"),
    ],
)
async def test_s3_an_exported_key_does_not_displace_a_subscription(
    make_call, home, subscribed, api_key_env, billing, sent
):
    if subscribed:
        log_in(home)
    settings = Settings(agents={"mine": {"kind": "claude", "api_key_env": api_key_env}})
    agent = make_agent("mine", settings)
    with ModelServer(lambda _: "Done.") as server:
        env = claude_environment(server.url, home) | {"WORK_KEY": "work"}
        assert agent.account(env).billing == billing
        assert server.requests == []
        await agent.run(make_call(env=env))
    headers = server.requests[0].headers
    assert (headers.get("x-api-key") or headers["authorization"]) == sent


def test_s3_the_login_is_asked_for_once(make_call, home):
    status = json.dumps({"loggedIn": True, "authMethod": "claude.ai"})
    command = ["/bin/sh", "-c", f"echo asked >> ~/asked; echo '{status}'"]
    call = make_call(env={"HOME": str(home), "ANTHROPIC_API_KEY": "key"})
    for _ in range(2):
        assert "ANTHROPIC_API_KEY" not in Claude(command).environment(call)
    assert (home / "asked").read_text() == "asked\n"


def test_s2_being_logged_out_is_known_before_any_call(home):
    with ModelServer(str) as server:
        account = Claude().account(claude_environment(server.url, home) | {"ANTHROPIC_API_KEY": ""})
    assert (account.logged_in, account.billing) == (False, None)
    assert account.version[0].isdigit()


def test_a_missing_program_has_an_unknown_account():
    assert Claude(["/missing"]).account({}) == Account(remedy=claude_errors.LOGIN)


def test_its_files_follow_claude_config_dir(tmp_path):
    (tmp_path / "statusline.sh").touch()
    access = Claude().access({"HOME": "/elsewhere", "CLAUDE_CONFIG_DIR": str(tmp_path)})
    assert access.state == (tmp_path,)
    fixed = {str(path.relative_to(tmp_path)) for path in access.settings}
    assert {"settings.json", ".claude.json", "hooks", "plugins", "statusline.sh"} <= fixed
    assert not {"projects", ".credentials.json"} & fixed


def failure(message):
    return claude_errors.of_failed_turn(Fields(result(message, is_error=True)), [], "m")


@pytest.mark.parametrize(
    "message",
    [
        "Claude usage limit reached. Your limit will reset at 7pm (Asia/Tokyo).",
        "Session limit reached ∙ resets 8pm",
        "You've hit your limit · resets 11pm (UTC)",
        "You've hit your Opus limit · resets Mon 12:00am",
        "You're out of extra usage · resets 8pm (UTC)",
    ],
)
def test_s5_a_limit_is_known_by_its_words_alone(message):
    assert 0 < failure(message).retry_after <= 7 * 86400 + 3600


@pytest.mark.parametrize(
    "message",
    [
        "You're out of usage credits",
        "You've hit your org's monthly usage limit",
        "You've hit your individual spend limit",
        "Your usage allocation has been disabled by your admin",
    ],
)
def test_s2_spent_credit_is_not_waited_for(message):
    assert failure(message).reason == "billing"
