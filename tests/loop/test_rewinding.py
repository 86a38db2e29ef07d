"""What a rewind takes back and what it never does, in any run and at a few sharp corners."""

from dataclasses import replace

from devloop_core.loop import commands as c
from devloop_core.loop import events as e
from devloop_core.loop.stages import Stage
from tests.loop.scenarios import all_runs
from tests.loop.simulation import scripted
from tests.loop.world import CALL_COST

# A prompt that was not answered is written again, and a commit that was not published made again.
REDONE = {Stage.CLEAN_XML: Stage.CONTEXT, Stage.DEVELOP: Stage.CONTEXT, Stage.PUBLISH: Stage.COMMIT}
POSITION = (
    "steps",
    "iteration",
    "landed",
    "work",
    "attempt",
    "turn",
    "review",
    "checks",
    "passing",
)


def position(state):
    parts = {name: getattr(state, name) for name in POSITION}
    return REDONE.get(state.stage, state.stage), replace(state.tree, artefacts=()), parts


def test_cost_and_rate_limits_never_rewind():
    rewinds = [(run, event) for run in all_runs() for event in run.of(e.Rewound)]
    for run, event in rewinds:
        before, after = run.states[event.seq - 2 : event.seq]
        paid = [x for x in run.events[: event.seq] if isinstance(x, e.CallEnded) and x.call]
        assert after.ledger.cost_usd == CALL_COST * len(paid)
        assert after.ledger.seconds >= before.ledger.seconds
        assert replace(after.ledger, seconds=0) == replace(before.ledger, seconds=0)
        assert after.allowance.cost_usd == before.allowance.cost_usd
        assert after.allowance.seconds == before.allowance.seconds
        assert (after.rules, after.roster) == (before.rules, before.roster)
        assert before.failure is None, "a limit that it names would be forgotten"


def test_no_call_takes_the_number_of_one_that_was_rewound():
    for run in all_runs():
        numbers = [call.call for call in run.of(e.CallStarted)]
        assert numbers == list(range(1, len(numbers) + 1))


def test_rewinding_to_undo_restores_the_loops_position():
    for run in all_runs():
        for rewound, undoing in run.undone():
            left = position(run.states[rewound.undo - 1])
            assert position(run.states[undoing.seq - 1]) == left, undoing


def test_the_time_between_a_runs_end_and_its_rewind_is_not_counted():
    run = scripted(limits={"run_hours": 1}).run()
    run.stay_away()
    run.send(c.RewindRequested(1)).run()
    assert run.send(c.ContinueRequested()).run().state.status == "done"


def test_the_time_between_a_crash_and_a_rewind_is_not_counted():
    run = scripted(limits={"run_hours": 1}).run(until=e.XmlCleaned)
    run.stay_away()
    run.send(c.RewindRequested(1, takes_over=True)).run()
    assert run.send(c.ContinueRequested()).run().state.status == "done"


def test_a_limit_that_is_met_just_before_a_rewind_is_kept():
    run = scripted(agents=("ann", "bob"), developer=["throttled-5h"]).run(until=e.CallStarted)
    run.advance()
    run.send(c.RewindRequested(1)).run().send(c.ContinueRequested()).run()
    assert run.callees("developer") == ["ann", "bob"]


def test_going_back_to_a_hold_for_cost_grants_no_new_budget():
    run = scripted(checklist=2, limits={"cost_usd": 2 * CALL_COST}).run()
    held = run.state.seq
    run.send(c.LimitsChanged({"cost_usd": 4 * CALL_COST})).run()
    run.send(c.RewindRequested(held)).run().send(c.ContinueRequested()).run()
    assert (run.state.hold.reason, run.state.ledger.cost_usd) == ("cost", 4 * CALL_COST)


def test_a_limit_on_steps_that_was_set_later_counts_from_the_runs_start():
    run = scripted(checklist=0, plan=[4], limits={"iterations": 1}).run()
    granted = run.send(c.ContinueRequested()).state.seq
    run.send(c.LimitsChanged({"iterations": 2})).send(c.RewindRequested(granted)).run()
    run.send(c.ContinueRequested()).run()
    assert (run.state.hold.reason, run.state.iteration) == ("iterations", 2)


def test_a_pause_that_is_asked_for_during_a_rewind_is_kept():
    run = scripted().run().send(c.RewindRequested(1))
    assert run.send(c.ContinueRequested()).send(c.PauseRequested()).run().state.status == "paused"
