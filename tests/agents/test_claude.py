"""Conclusions from recorded shapes of output that the real program cannot be made to print."""

import os

import pytest
from hypothesis import HealthCheck, given, settings

from devloop_core.agents.claude.adapter import Claude
from devloop_core.agents.protocol import OUTPUT_FILE, Reply
from devloop_core.errors import StreamError
from devloop_core.processes import supervision
from devloop_core.processes.supervision import Exit
from tests.agents.events import DAMAGED_STREAMS, gets, result, says, stream, uses

DOCUMENT = "<review><no-findings/></review>"


@pytest.fixture
def printing(tree):
    def agent(*events, then="true"):
        (tree / "events").write_bytes(stream(*events))
        return Claude(["sh", "-c", f"cat events; {then}"])

    return agent


async def test_f5_a_failed_turn_is_a_failure_despite_exit_0(printing, make_call):
    failed = result(subtype="error_max_turns", is_error=True, errors=["Too many turns."])
    reply = await printing(says("Half done."), failed).run(make_call())
    assert (reply.text, str(reply.error)) == ("Half done.", "Too many turns.")


async def test_f5_exit_0_without_a_result_is_a_failure(printing, make_call):
    reply = await printing(result("Early."), says("More.", session_id="s")).run(make_call())
    assert isinstance(reply.error, StreamError)
    assert "before it gave a result" in str(reply.error)
    assert reply.conversation == "s"


async def test_an_interrupted_turn_is_a_failure(printing, make_call):
    reply = await printing(result(terminal_reason="aborted_tools")).run(make_call())
    assert "interrupted" in str(reply.error)


async def test_g1_a_result_counts_despite_the_exit_code(printing, make_call):
    assert await printing(result("Done."), then="exit 91").run(make_call()) == Reply("Done.")


@pytest.mark.parametrize(
    ("role", "text"), [("reviewer", f"{DOCUMENT}\n\nThat is all."), ("developer", "That is all.")]
)
async def test_g2_an_empty_result_falls_back_on_what_was_said(printing, make_call, role, text):
    subagent = says("Not mine.", parent_tool_use_id="1")
    agent = printing(says(DOCUMENT), says("That is all."), subagent, result(""))
    assert await agent.run(make_call(role)) == Reply(text)


async def test_g5_g6_alarming_output_and_retries_are_not_errors(printing, make_call):
    alarming = "401 from @upstash/ratelimit: 5-hour limit. Prompt is too long."
    retry = {"type": "system", "subtype": "api_retry", "error": "rate_limit", "error_status": 429}
    agent = printing(retry, uses("1", "Bash"), gets("1", alarming, True), result(alarming))
    assert await agent.run(make_call()) == Reply(alarming)


async def test_h1_a_result_counts_though_the_program_lingers(printing, make_call, monkeypatch):
    monkeypatch.setattr(supervision, "GRACE_SECONDS", 0.1)
    agent = printing(result("Done."), {"type": "system"}, then="sleep 60")
    assert await agent.run(make_call()) == Reply("Done.")


async def test_u3_a_huge_final_message_is_still_the_result(printing, make_call):
    reply = await printing(result("x" * 20_000_000)).run(make_call())
    assert (len(reply.text), reply.error) == (20_000_000, None)


@pytest.mark.parametrize(
    ("denied", "allowed", "is_blocked"),
    [(1, "Read", False), (2, "Read", True), (2, "Grep", True), (2, "Edit", False)],
)
async def test_s4_denials_count_only_if_they_blocked_all_work(
    printing, make_call, denied, allowed, is_blocked
):
    denials = [{"tool_name": "Bash", "tool_use_id": str(id)} for id in range(denied)]
    agent = printing(uses("a", allowed), gets("a", ""), result(permission_denials=denials))
    assert ((await agent.run(make_call())).error is not None) == is_blocked


def test_l6_the_closing_event_is_enough_to_recover(make_call):
    call = make_call()
    output = call.folder / OUTPUT_FILE
    for unfinished in (says("Working."), result(terminal_reason="aborted_tools")):
        output.write_bytes(stream(unfinished))
        assert Claude().recover(call) is None
    output.write_bytes(stream(says("Working."), result("Done.")))
    assert Claude().recover(call) == Reply("Done.")


async def test_it_is_not_told_that_it_runs_inside_another(printing, make_call, tree):
    outer = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s", "CLAUDE_CODE_USE_BEDROCK": "1"}
    await printing(then="env > seen").run(make_call(env=os.environ | outer))
    seen = {line.partition("=")[0] for line in (tree / "seen").read_text().splitlines()}
    assert seen & set(outer) == {"CLAUDE_CODE_USE_BEDROCK"}


@given(DAMAGED_STREAMS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_output_gives_a_reply_that_can_be_stored(make_call, content):
    call = make_call("analyst")
    (call.folder / OUTPUT_FILE).write_bytes(content)
    reply = Claude().conclude(call, Exit(0, 1.0))
    f"{reply.text}{reply.error}{reply.conversation}".encode()
    assert 0 <= (reply.usage.cost_usd or 0) < float("inf")
    assert reply.error or b'"type": "result"' in content
