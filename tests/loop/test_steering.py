"""Editing the plan, overriding a verdict, and approvals."""

import pytest

from devloop_core.loop import commands as c
from devloop_core.loop import events as e
from devloop_core.loop.values import Step
from tests.loop.history import timelines
from tests.loop.simulation import scripted
from tests.loop.steered import steered_runs


def titles(run):
    return [step.title for step in run.state.steps]


def test_however_it_is_steered_a_run_can_finish_with_every_step_landed_and_nothing_left():
    for run in steered_runs():
        state = run.state
        assert (state.status, state.tree.changes) == ("done", ())
        assert [x.iteration for x in state.landed] == list(range(1, len(state.steps) + 1))
        assert not state.unchecked or not state.steps or state.overridden[-1] == len(state.steps)


def test_only_the_operators_word_lands_a_step_without_a_completed_verdict():
    for run in steered_runs():
        verdict = asked = None
        for event in timelines(run)[-1].events:
            match event:
                case e.IterationStarted():
                    verdict = asked = None
                case c.OverrideRequested():
                    asked = True
                case e.AgentInvoked():
                    verdict = None
                case e.XmlValidated(status=verdict):
                    pass
                case e.VerdictOverridden():
                    assert asked
                    verdict = "overridden"
                case e.Committed(n):
                    assert verdict == ("overridden" if n in run.state.overridden else "completed")


def test_with_approval_on_no_commit_is_made_that_the_operator_was_not_shown():
    for run in steered_runs():
        shown = None
        for event, state in zip(run.events, run.states, strict=True):
            if isinstance(event, e.OperatorNeeded) and event.reason == "commit":
                shown = state.tree.digest
            if isinstance(event, e.CommitPrepared) and "commit" in state.rules.approve:
                assert state.attempt.overridden or state.tree.digest == shown


def test_steps_to_come_are_replaced_and_an_edit_that_is_overtaken_is_dropped():
    run = scripted(checklist=3).run(until=e.IterationStarted)
    run.send(c.PlanEdited(0, (Step("Late"),))).send(c.PlanEdited(1, (Step("New"), Step("Item 2"))))
    assert titles(run.run()) == ["Item 1", "New", "Item 2"]
    assert len(run.of(e.Committed)) == 3


def test_skipping_the_step_that_was_to_make_the_checks_pass_does_not_end_as_done():
    run = scripted(checklist=2, verdict=["deferred"], check=["passes", "fails"])
    run.run(until=e.CommitSkipped).send(c.PlanEdited(1, ())).run()
    assert titles(run) == ["Item 1", "Make the checks pass"]
    assert (run.state.unchecked, len(run.of(e.Committed))) == (False, 1)


def test_an_override_commits_without_another_call_and_is_on_the_record():
    run = scripted(verdict=["partial"] * 3, check=["passes", *["fails"] * 4]).run()
    calls = run.state.ledger.calls
    state = run.send(c.OverrideRequested(1)).run().state
    assert (state.status, state.unchecked, state.overridden) == ("done", True, (1,))
    assert state.ledger.calls == calls
    assert "not verified. Failing: test" in run.of(e.CommitMessagePrepared)[0].body


@pytest.mark.parametrize("what", ["plan", "commit"])
def test_only_continuing_gives_an_approval(what):
    run = scripted(checklist=0, rules={"approve": (what,)}).run()
    for command in (c.RunResumed("ask"), c.RetryRequested(), c.NoteAdded("Hm.")):
        assert run.send(command).run().state.hold.reason == what
    assert not run.of(e.Committed)
    assert len(run.callees("planner" if what == "plan" else "developer")) == 2
    assert run.send(c.ContinueRequested()).run().state.status == "done"


@pytest.mark.parametrize(("found", "fix", "steps"), [("major", (), 1), ("minor", (0,), 2)])
def test_the_operator_chooses_which_findings_are_fixed(found, fix, steps):
    run = scripted(review=[found], rules={"review": True, "approve": ("findings",)}).run()
    state = run.send(c.FindingsChosen(fix)).run().state
    assert (state.status, len(state.steps), len(state.review.dismissed)) == (
        "done",
        steps,
        2 - steps,
    )


def test_a_retry_of_the_plan_with_another_agent_changes_the_planner():
    run = scripted(checklist=0, rules={"approve": ("plan",)}).run()
    run.send(c.RetryRequested(agent="bob")).run().send(c.ContinueRequested()).run()
    assert (run.callees("planner"), run.callees("developer")) == (["ann", "bob"], ["ann"])
