"""The adapter, given what the real OpenCode printed. record_opencode.py makes the recordings."""

import json
import sys

import pytest

from devloop_core import errors
from devloop_core.agents.catalogue import make_agent
from devloop_core.agents.opencode import setup as opencode_setup
from devloop_core.agents.opencode.adapter import OpenCode
from devloop_core.agents.protocol import ERRORS_FILE, OUTPUT_FILE
from devloop_core.agents.transcript import Notice, Said, ToolCall, ToolResult, Transcript
from devloop_core.config.settings import Settings
from devloop_core.loop.values import Usage
from devloop_core.processes import supervision
from tests.agents.recorded.record_opencode import RECORDED


@pytest.fixture
def replay(make_call):
    """Gives the call and its reply. `edit` changes the lines of the output first."""

    def run(name, edit=lambda lines: lines, role="developer"):
        recording = json.loads((RECORDED / f"{name}.json").read_text())
        call = make_call(role)
        (call.folder / OUTPUT_FILE).write_text("".join(f"{x}\n" for x in edit(recording["output"])))
        (call.folder / ERRORS_FILE).write_text("\n".join(recording["errors"]))
        (call.folder / "exit.json").write_text(json.dumps(recording["exit"]))
        return call, OpenCode().recover(call)

    return run


def entries(call):
    return Transcript(call.folder / OUTPUT_FILE, OpenCode.format).after(0).entries


def test_g5_a_tool_that_prints_errors_and_events_is_no_failure(replay):
    call, reply = replay("success")
    assert (reply.text, reply.error, reply.conversation) == ("Done.", None, "ses_1")
    assert (reply.usage, reply.model) == (Usage(300, 120, 60, pytest.approx(0.0018)), "mock/priced")
    shown = entries(call)
    assert shown[0] == Said("Let me look.")
    assert [e.name for e in shown if isinstance(e, ToolCall)] == ["Shell", "Write"]
    assert [e.failed for e in shown if isinstance(e, ToolResult)] == [True, False]


def test_a_reader_s_answer_includes_what_it_said_earlier(replay):
    assert replay("success", role="analyst")[1].text == "Let me look.\n\nDone."


def test_usage_counts_the_steps_before_a_flood(replay):
    flood = ["x" * 65536 + '{"type":"step_finish","part":{"cost":9}}'] * 50
    _, reply = replay("success", lambda lines: [*lines[:-3], *flood, *lines[-3:]])
    assert reply.usage == replay("success")[1].usage


def test_usage_counts_subagents_but_their_words_are_not_the_answer(replay):
    _, reply = replay("subagent", role="analyst")
    assert (reply.text, reply.usage.output_tokens) == ("Done.", 60)


def test_an_unknown_price_is_not_zero(replay):
    assert replay("unpriced")[1].usage == Usage(100, 40, 20, None)


@pytest.mark.parametrize(
    ("name", "notice"),
    [
        ("retried", "Retrying in 1 s: Scripted failure."),
        ("compacted", "The conversation was compacted."),
        ("slow_tool", "Still running: Shell sleep 3"),
    ],
)
def test_g6_a_delay_is_shown_and_is_no_failure(replay, name, notice):
    call, reply = replay(name)
    assert (reply.text, reply.error) == ("Done.", None)
    assert Notice(notice) in entries(call)


@pytest.mark.parametrize(
    ("name", "error", "remedy"),
    [
        ("401", errors.StreamError, "opencode auth login"),
        ("no_login", errors.StreamError, "opencode auth login"),
        ("quota", errors.StreamError, "Add credit"),
        ("no_model", errors.StreamError, "opencode models"),
        ("cut_off", errors.StreamError, "raise the model's limit"),
        ("500", errors.NetworkError, ""),
        ("503", errors.NetworkError, ""),
        ("refused", errors.NetworkError, ""),
        ("dropped", errors.NetworkError, ""),
        ("unfinished", errors.NetworkError, ""),
        ("overflow", errors.ContextWindowOverflow, ""),
        ("filtered", errors.ContentFiltered, ""),
    ],
)
def test_s2_a_failure_is_typed_and_has_a_remedy(replay, name, error, remedy):
    call, reply = replay(name)
    assert type(reply.error) is error
    assert remedy in reply.error.remedy
    assert OpenCode().has_finished(call)


def test_s2_an_exit_without_output_quotes_the_complaint(replay):
    _, reply = replay("no_session")
    assert reply.error.reason == "exit"
    assert "Session not found" in str(reply.error)


@pytest.mark.parametrize(
    ("name", "seconds"), [("429_short", 3), ("429_long", 3600), ("usage_limit", 7500)]
)
def test_s5_a_limit_says_when_it_resets(replay, name, seconds):
    _, reply = replay(name)
    assert (type(reply.error), reply.error.retry_after) == (errors.ModelThrottled, seconds)


def test_h2_a_stalled_stream_is_left_to_the_idle_limit(replay):
    call, reply = replay("stalled")
    assert reply.timed_out == "idle"
    assert not OpenCode().has_finished(call)


@pytest.mark.parametrize("name", ["denied", "denied_asking", "denied_outright"])
def test_s4_permissions_that_block_everything_are_named(replay, name):
    _, reply = replay(name)
    assert reply.error.reason == "permissions"
    assert "bash" in str(reply.error)


def test_s4_one_denial_is_not_fatal(replay):
    assert replay("denied_once")[1].error is None


@pytest.mark.parametrize("name", ["success", "compacted"])
def test_f5_a_call_that_ends_before_its_last_step_has_failed(replay, name):
    def unfinished(lines):
        return [line.replace('"tool-calls"', '"stop"') for line in lines[:-3]]

    call, reply = replay(name, unfinished)
    assert "before it gave an answer" in str(reply.error)
    assert not OpenCode().has_finished(call)


async def test_h1_a_program_that_lingers_is_ended_and_its_answer_counts(
    replay, make_call, monkeypatch
):
    monkeypatch.setattr(supervision, "GRACE_SECONDS", 0.1)
    output = replay("success")[0].folder / OUTPUT_FILE
    reply = await OpenCode(["sh", "-c", f"cat {output}; exec sleep 600"]).run(make_call())
    assert (reply.text, reply.error, reply.timed_out) == ("Done.", None, None)


def test_the_model_s_name_keeps_its_slashes(make_call):
    agent = make_agent("opencode/openrouter/qwen/qwen3", Settings())
    assert agent.arguments(make_call())[-2:] == ["--model", "openrouter/qwen/qwen3"]


def test_the_user_s_inline_settings_are_kept(make_call):
    own = '{"plugin": ["a",], /* mine */ "agent": {"b": {"prompt": "//,}"}}, // last\n}'
    env = OpenCode().environment(make_call(env={opencode_setup.INLINE: own}))
    merged = json.loads(env[opencode_setup.INLINE])
    assert (merged["plugin"][0], len(merged["plugin"])) == ("a", 2)
    assert merged["agent"]["b"] == {"prompt": "//,}"}


async def test_broken_inline_settings_are_named(make_call):
    reply = await OpenCode([sys.executable]).run(make_call(env={opencode_setup.INLINE: "{"}))
    assert f"{opencode_setup.INLINE} is not valid" in str(reply.error)


def test_its_folders_follow_the_xdg_variables(home, tree):
    access = OpenCode().access({"HOME": str(home), "XDG_DATA_HOME": str(tree)})
    assert {tree / "opencode", home / ".cache/opencode"} < set(access.state)
    assert tree / "opencode/auth.json" in access.logins
    assert home / ".config/opencode" in access.settings


def test_a_missing_program_has_an_unknown_account(tree):
    account = OpenCode([str(tree / "missing")]).account({})
    assert (account.version, account.logged_in, account.billing) == (None, None, None)
