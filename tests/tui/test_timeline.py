"""The step bar and the key `T`."""

from dataclasses import replace

import pytest

from devloop_core.loop import events as e
from devloop_core.loop.state import State
from devloop_core.loop.values import Step, Usage
from devloop_core.views.timeline import Span, Timeline
from devloop_tui.drawing.timeline import step_bar, timeline_blocks, timeline_key
from tests.tui.operating import gate, operating


async def test_the_timeline_follows_the_run(project):
    project.configure(checks=["sleep 0.1"])
    project.script(developer=["echo a > a", f"{gate('go')}; echo b > b"])
    async with operating(project, "- [ ] Parse [/bold]\n- [ ] Convert") as operator:
        await operator.sees("■□ 1/2")
        await operator.press("T")
        await operator.sees("Timeline", "1 Parse [/bold]", "2 Convert", "═ checks", "unknown")
        assert "reviewer" not in operator.text()
        (project.play / "go").touch()
        await operator.sees("DONE", "▲ reviewer")
        assert "$" not in operator.text()
        await operator.press("escape")
        await operator.sees("■■ 2/2")


@pytest.mark.slow
def test_every_second_of_the_run_is_in_one_lane_and_held_time_in_none(project):
    project.configure(checks=["sleep 0.3"], continuations=0)
    project.script(developer=["sleep 0.5", "echo a > a"])
    assert project.run().status == "needs_operator"
    state = project.resume()
    timeline = Timeline().after(project.events(), recall=None)
    lanes = timeline.lanes("activity")
    assert sum(lane.seconds for lane in lanes.values()) == pytest.approx(state.ledger.seconds)
    assert lanes["checks"].seconds >= 0.9 and lanes["developer"].seconds >= 0.5
    assert {name: lane.spent.calls for name, lane in timeline.lanes("step").items()} == {
        "planning": 1,
        "1": 4,
        "review": 1,
    }


def test_a_wait_that_goes_on_is_counted_and_prices_are_labelled():
    priced = e.AgentInvoked(1, usage=Usage(5, cost_usd=0.5, estimated=True))
    spans = (
        Span(0, 30, "1", "developer", "ann", priced),
        Span(30, 30, "1", "analyst", "bob", e.AnalysisAgentInvoked(1)),
    )
    state = State(seq=9, time=100, wait=e.WaitStarted(900, "ann", "limited"))
    state = replace(state, ledger=replace(state.ledger, seconds=60))
    timeline = Timeline(state, spans).until(160)
    rows = [block.rows(72)[0].plain.split() for block in timeline_blocks(timeline)]
    assert ["○", "waiting", "·" * 12 + "○" * 12, "1:00", "50%"] in rows
    assert [row[-1] for row in (rows[0], *rows[-2:])] == ["≥~$0.50", "~$0.50", "unknown"]
    assert "estimate" in timeline_key(timeline).plain


@pytest.mark.parametrize(("done", "bar"), [(0, "□" * 8), (1, "■" + "□" * 7), (99, "■" * 7 + "□")])
def test_the_bar_is_neither_empty_nor_full_too_soon(done, bar):
    state = State(steps=(Step("a"),) * 100, landed=(e.CommitSkipped(1, "no-change"),) * done)
    assert step_bar(state).plain == f"{bar} {done}/100 done"
