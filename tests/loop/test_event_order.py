"""The twenty development events: their names, fields, transitions and order."""

from dataclasses import fields

import pytest

from devloop_core.loop import events as e
from devloop_core.loop.reducer import reduce
from devloop_core.loop.stages import IllegalTransition
from tests.loop.simulation import scripted

RESULT = "iteration status summary files_changed next_steps"
FIELDS = {
    "PhaseStarted": "",
    "IterationStarted": "iteration",
    "ContextPrepared": "iteration",
    "PromptPrepared": "iteration",
    "AgentInvoked": "iteration",
    "AnalysisAgentInvoked": "iteration",
    "XmlExtracted": "iteration",
    "XmlMissing": "iteration attempt",
    "XmlValidated": RESULT,
    "OutcomeApplied": "iteration",
    "XmlArchived": "iteration",
    "XmlCleaned": "iteration",
    "IterationCompleted": "iteration output_valid",
    "PhaseCompleted": "",
    "ContinuationTriggered": RESULT,
    "ContinuationSucceeded": "iteration total_continuation_attempts",
    "OutputValidationFailed": "iteration attempt",
    "ContinuationBudgetExhausted": "iteration total_attempts last_status",
    "ContinuationContextWritten": "iteration attempt",
    "ContinuationContextCleaned": "",
}
SHOWN = {*FIELDS, "ChecksRun", "ClaimRejected", "CommitRefused", "AgentTimedOut", "Committed"}

DEVELOP = "ContextPrepared PromptPrepared XmlCleaned AgentInvoked"
ANALYSE = "AnalysisAgentInvoked XmlExtracted XmlValidated XmlArchived OutcomeApplied"
ATTEMPT = f"{DEVELOP} ChecksRun {ANALYSE}"
LAND = "IterationCompleted Committed"
RECOVER = (
    f"ContinuationContextWritten {ATTEMPT} ContinuationSucceeded ContinuationContextCleaned {LAND}"
)
CONTINUE = f"ContinuationTriggered {RECOVER}"

ORDERS = {
    "earned": ({}, f"{ATTEMPT} {LAND}"),
    "two steps": ({"checklist": 2}, f"{ATTEMPT} {LAND} IterationStarted {ATTEMPT} {LAND}"),
    "partial": ({"verdict": ["partial"]}, f"{ATTEMPT} {CONTINUE}"),
    "failed": ({"verdict": ["failed"]}, f"{ATTEMPT} {CONTINUE}"),
    "not earned": ({"edit": ["nothing"]}, f"{ATTEMPT} ClaimRejected {CONTINUE}"),
    "refused": ({"hook": ["refuses"]}, f"{ATTEMPT} IterationCompleted CommitRefused {CONTINUE}"),
    "timed out": ({"developer": ["times-out"]}, f"{DEVELOP} AgentTimedOut {CONTINUE}"),
    "no XML": (
        {"verdict": ["missing"]},
        f"{DEVELOP} ChecksRun AnalysisAgentInvoked XmlMissing {ANALYSE} {LAND}",
    ),
    "invalid XML from an analyst with no retries": (
        {"verdict": ["invalid"], "limits": {"xml_retries": 0}, "agents": ("ann", "bob")},
        f"{DEVELOP} ChecksRun AnalysisAgentInvoked XmlExtracted OutputValidationFailed "
        f"IterationCompleted {ANALYSE} {LAND}",
    ),
    "partial on a developer's last attempt": (
        {"verdict": ["partial"], "limits": {"continuations": 0}, "agents": ("ann", "bob")},
        f"{ATTEMPT} ContinuationBudgetExhausted {RECOVER}",
    ),
}


@pytest.mark.parametrize("name", FIELDS)
def test_each_development_event_begins_with_its_published_fields(name):
    published = FIELDS[name].split()
    own = [field.name for field in fields(e.EVENT_TYPES[name]) if not field.kw_only]
    assert own[: len(published)] == published


@pytest.mark.parametrize("situation", ORDERS)
def test_events_come_in_the_published_order(situation):
    script, middle = ORDERS[situation]
    shown = [name for name in scripted(**script).run().names() if name in SHOWN]
    assert shown == f"ChecksRun PhaseStarted IterationStarted {middle} PhaseCompleted".split()


def test_events_move_the_run_through_the_phases():
    run = scripted(agents=("ann", "bob"), verdict=["invalid"] * 3 + ["partial"]).run()

    def phases(kind):
        return [run.states[event.seq - 1].phase for event in run.of(kind)]

    assert phases(e.PlanningStarted) == ["planning"]
    assert phases(e.PhaseStarted) == phases(e.ContinuationTriggered) == ["development"]
    assert [event.output_valid for event in run.of(e.IterationCompleted)] == [False, True]
    assert phases(e.IterationCompleted) == ["development", "commit_message"]
    assert phases(e.ContinuationSucceeded) == ["commit_message"]
    assert phases(e.PhaseCompleted) == ["review"]
    assert phases(e.RunFinished) == ["done"]


def test_a_continuation_keeps_its_context_until_it_succeeds():
    run = scripted(verdict=["partial", "failed"]).run(until=e.ContinuationTriggered)
    assert run.state.work.context.next_steps == "The other half."
    run.run(until=e.ContinuationSucceeded)
    assert run.state.work.context is None
    assert run.events[-1].total_continuation_attempts == 2
    assert [event.attempt for event in run.of(e.ContinuationContextWritten)] == [1, 2]


@pytest.mark.parametrize(
    ("after", "event"),
    [
        (e.AgentInvoked, e.XmlValidated(1, "completed", "Unchecked.")),
        (e.XmlMissing, e.IterationCompleted(1, output_valid=True)),
        (e.OutcomeApplied, e.IterationCompleted(1, output_valid=False)),
        (e.OutcomeApplied, e.Committed(1, "abc", "Too soon")),
        (e.RunFinished, e.IterationStarted(2)),
    ],
)
def test_an_event_out_of_order_is_illegal(after, event):
    run = scripted(verdict=["missing"])
    state = run.run().states[run.of(after)[0].seq - 1]
    with pytest.raises(IllegalTransition, match=event.type):
        reduce(state, event)
