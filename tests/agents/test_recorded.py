"""What the real Claude Code and Codex printed for each fault. `recorded/record.py` renews it."""

import shutil
import time
from pathlib import Path

import pytest

from devloop_core.agents.catalogue import PROGRAMS
from devloop_core.agents.protocol import OUTPUT_FILE
from devloop_core.agents.transcript import Notice, Transcript
from devloop_core.processes.supervision import Exit
from tests.agents.recorded.record import RESET

pytestmark = pytest.mark.parametrize("name", ["claude", "codex"])


@pytest.fixture
def replay(name, make_call):
    def replay(fault):
        call = make_call()
        recording = Path(__file__).parent / "recorded" / name / f"{fault}.jsonl"
        shutil.copy(recording, call.folder / OUTPUT_FILE)
        return PROGRAMS[name](), call

    return replay


@pytest.mark.parametrize(
    ("fault", "variant", "reason"),
    [
        ("429-short", "ModelThrottled", None),
        ("429-long", "ModelThrottled", None),
        ("usage-limit", "ModelThrottled", None),
        ("overloaded", "ModelThrottled", None),
        ("overflow", "ContextWindowOverflow", None),
        ("500", "NetworkError", None),
        ("refused", "NetworkError", None),
        ("dropped", "NetworkError", None),
        ("unfinished", "NetworkError", None),
        ("401", "StreamError", "login"),
        ("logged-out", "StreamError", "login"),
        ("no-credit", "StreamError", "billing"),
    ],
)
def test_f5_s2_each_fault_is_typed_and_shown(replay, fault, variant, reason):
    agent, call = replay(fault)
    reply = agent.conclude(call, Exit(0, 1.0))
    assert (reply.error.variant, getattr(reply.error, "reason", None)) == (variant, reason)
    assert reply.text == ""
    assert agent.has_finished(call)
    shown = Transcript(call.folder / OUTPUT_FILE, agent.format).after(0).entries
    assert {type(entry) for entry in shown} == {Notice}


def test_s5_a_usage_limit_says_when_it_resets(replay, monkeypatch):
    agent, call = replay("usage-limit")
    monkeypatch.setattr(time, "time", lambda: RESET - 5 * 86400)
    # Codex's time has no zone, and was recorded in UTC.
    wait = agent.conclude(call, Exit(1, 1.0)).error.retry_after
    assert wait == pytest.approx(5 * 86400, abs=14 * 3600)


def test_h2_a_stalled_stream_is_left_to_the_idle_limit(replay):
    agent, call = replay("stalled")
    assert agent.recover(call) is None
