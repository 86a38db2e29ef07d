"""When `completed` counts, and what it takes to get past a hook."""

import pytest

from devloop_core.loop import commands as c
from devloop_core.loop import events as e
from tests.loop import oracles
from tests.loop.simulation import scripted

OK, BAD = "passes", "fails"
TOLERATING = {"rules": {"tolerate_failing": True}}


@pytest.mark.parametrize(
    ("script", "objection"),
    [
        ({}, None),
        ({"edit": ["nothing"]}, "Nothing was changed"),
        ({"edit": ["nothing"], "verdict": ["no-change"]}, None),
        ({"edit": ["nothing"], "verdict": ["no-change"], "check": [BAD, BAD]}, "last step"),
        ({"check": [OK, BAD], "checklist": 2}, "passed before"),
        ({"check": [OK, "times-out"]}, "passed before"),
        ({"check": [BAD, BAD], "checklist": 2}, None),
        ({"check": [BAD, OK, BAD], "checklist": 3}, "passed before"),
        ({"check": [BAD, BAD]}, "last step"),
        ({"check": [BAD, BAD], **TOLERATING}, None),
        ({"check": [OK, BAD], **TOLERATING}, "passed before"),
        ({"check": [OK, BAD], "verdict": ["deferred"], "checklist": 2}, None),
        ({"check": [OK, BAD], "verdict": ["deferred"]}, "passed before"),
        ({"edit": ["a.py", "nothing"], "verdict": ["deferred"], "checklist": 2}, "Nothing"),
        ({"hook": ["rewrites"], "check": [OK, OK, BAD]}, "passed before"),
    ],
    ids=str,
)
def test_completed_is_rejected_unless_the_diff_and_the_checks_agree(script, objection):
    rejected = scripted(**script).run().of(e.ClaimRejected)
    assert [objection in event.reason for event in rejected] == ([True] if objection else [])


def test_deferred_changes_go_into_the_next_steps_commit():
    run = scripted(checklist=2, edit=["b.py", "a.py"], verdict=["deferred"], check=[OK, BAD]).run()
    (commit,) = run.world.publications
    assert (commit.iteration, set(commit.files)) == (2, {"a.py", "b.py"})


@pytest.mark.parametrize(
    ("script", "unchecked"),
    [({}, False), ({"rules": {"checks": ()}}, True), ({"check": [BAD, BAD], **TOLERATING}, True)],
)
def test_a_run_with_no_checks_or_tolerated_failures_is_done_but_unchecked(script, unchecked):
    assert [event.unchecked for event in scripted(**script).run().of(e.RunFinished)] == [unchecked]


@pytest.mark.parametrize(
    "script",
    [
        {"hook": ["rewrites"]},
        {"hook": ["rewrites-and-stages"]},
        {"hook": ["rewrites"], "during": [c.AbortRequested()]},
    ],
    ids=["and passed", "and held the run", "and was aborted"],
)
def test_files_that_a_hook_rewrote_are_checked_again(script):
    run = scripted().run(until=e.CommitMessagePrepared)
    run.world.fate = scripted(**script).world.fate
    run.run().send(c.ContinueRequested()).run()
    assert run.world.publications[0].files == {"a.py": "v1+"}
    oracles.check_published_files(run)


@pytest.mark.parametrize("hook", ["refuses", "rewrites-and-refuses"])
def test_a_hook_cannot_refuse_for_ever(hook):
    run = scripted(hook=[hook] * 99).run()
    assert (run.state.hold.reason, len(run.of(e.AgentInvoked))) == ("attempts", 3)
    assert not run.world.publications


def test_an_edit_made_during_a_pause_after_the_verdict_is_verified_before_the_commit():
    run = scripted().run(until=e.CommitMessagePrepared).send(c.PauseRequested()).run()
    run.world.checkout.write("a.py")
    assert run.send(c.ContinueRequested()).run().state.hold.reason == "edits"
    run.send(c.ContinueRequested("join")).run()
    (commit,) = run.world.publications
    assert commit.files["a.py"] == commit.checked["a.py"] == commit.analysed["a.py"] == "v2"
