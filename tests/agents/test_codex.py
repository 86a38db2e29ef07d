"""Conclusions from shapes of output that the real Codex cannot easily be made to print."""

import pytest

from devloop_core.agents.codex import errors as codex_errors
from devloop_core.agents.codex.adapter import Codex
from devloop_core.agents.protocol import Reply
from devloop_core.processes import supervision
from tests.agents.events import stream

COMPLETED = {"type": "turn.completed"}


def item(kind, **fields):
    return {"type": "item.completed", "item": {"type": kind, **fields}}


@pytest.fixture
def printing(tree):
    def agent(*events, then="true"):
        (tree / "events").write_bytes(stream(*events))
        return Codex(["sh", "-c", f"cat events; {then}"])

    return agent


async def test_g5_g6_alarming_output_and_retries_are_not_errors(printing, make_call):
    alarming = "status 401 from @upstash/ratelimit: You've hit your usage limit."
    agent = printing(
        {"type": "error", "message": "Reconnecting... 2/5 (last status: 429)"},
        item("command_execution", aggregated_output=alarming, status="failed"),
        item("agent_message", text=alarming),
        COMPLETED,
    )
    assert await agent.run(make_call()) == Reply(alarming)


async def test_h1_a_result_counts_though_the_program_lingers(printing, make_call, monkeypatch):
    monkeypatch.setattr(supervision, "GRACE_SECONDS", 0.1)
    agent = printing(item("agent_message", text="Done."), COMPLETED, then="sleep 60")
    assert await agent.run(make_call()) == Reply("Done.")


async def test_s2_an_exit_without_output_names_the_cause(printing, make_call):
    reply = await printing(then="echo Bad config.toml >&2; exit 1").run(make_call())
    assert "code 1 before it gave a result: Bad config.toml" in str(reply.error)
    assert not reply.error.is_retryable


async def test_a_resumed_call_whose_share_is_unknown_is_not_counted_twice(printing, make_call):
    agent = printing(COMPLETED | {"usage": {"output_tokens": 7}})
    assert (await agent.run(make_call())).usage.output_tokens == 7
    assert (await agent.run(make_call(conversation="c"))).usage.output_tokens == 0


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Your workspace is out of credits.", "billing"),
        ("You hit your spend cap set by the owner of your workspace.", "billing"),
        ("Your access token could not be refreshed. Please log out and sign in again.", "login"),
        ("unexpected status 400 Bad Request: line 401 is wrong", "other"),
    ],
)
def test_s2_failures_that_waiting_does_not_mend(message, reason):
    assert codex_errors.of_failed_turn(message, "m").reason == reason


def test_s5_advice_to_pay_does_not_make_a_limit_a_billing_failure():
    message = "You've hit your usage limit. Upgrade to Plus or try again in 2 hours."
    assert codex_errors.of_failed_turn(message, "m").retry_after == 7200


@pytest.mark.parametrize(
    ("sandbox", "role", "mode"),
    [
        ("bubblewrap", "developer", "danger-full-access"),
        ("bubblewrap", "analyst", "danger-full-access"),
        ("own", "developer", "workspace-write"),
        ("own", "analyst", "read-only"),
        ("none", "developer", "danger-full-access"),
        ("none", "analyst", "read-only"),
    ],
)
def test_its_own_sandbox_is_on_where_nothing_else_holds(make_call, sandbox, role, mode):
    assert Codex().arguments(make_call(role, sandbox=sandbox))[-3:] == ["--sandbox", mode, "-"]


def test_its_files_follow_codex_home(tmp_path):
    (tmp_path / "fast.config.toml").touch()
    access = Codex().access({"HOME": "/elsewhere", "CODEX_HOME": str(tmp_path)})
    assert access.state == (tmp_path,)
    assert {tmp_path / "config.toml", tmp_path / "fast.config.toml"} <= set(access.settings)
    assert tmp_path / "auth.json" in set(access.logins) - set(access.settings)
