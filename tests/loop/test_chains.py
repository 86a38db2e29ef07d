"""Which agent is called, how long the run waits, and when it needs the operator."""

import pytest

from devloop_core.loop import commands as c
from devloop_core.loop import effects as fx
from devloop_core.loop import events as e
from tests.loop.simulation import scripted

TWO = ("ann", "bob")
APART = {"agents": TWO, "chains": {"analyst": ("cy",)}}


def waits(run):
    return [wait.until - wait.time for wait in run.of(e.WaitStarted)]


@pytest.mark.parametrize(
    ("script", "developers"),
    [
        ({"verdict": ["partial"] * 3}, "ann ann ann bob"),
        ({"verdict": ["partial"] * 3, "checklist": 2}, "ann ann ann bob ann"),
        ({"developer": ["times-out"] * 3}, "ann ann ann bob"),
        ({"developer": ["network"] * 3}, "ann ann ann ann"),
        ({"developer": ["network"] * 4}, "ann ann ann ann bob"),
        ({"developer": ["filtered"], "checklist": 2}, "ann bob ann"),
        ({"developer": ["aborted"]}, "ann bob"),
        ({"developer": ["login"], "checklist": 2}, "ann bob bob"),
        ({"developer": ["billing"], "checklist": 2}, "ann bob bob"),
        ({"developer": ["throttled-15m"], "checklist": 2}, "ann bob bob"),
        ({"developer": ["throttled-15m", "times-out", "times-out"]}, "ann bob bob ann"),
    ],
    ids=str,
)
def test_the_next_developer_takes_over_and_the_first_returns_when_it_can(script, developers):
    run = scripted(**APART, **script).run()
    assert run.callees("developer") == developers.split()
    assert run.state.status == "done"


def test_the_next_developer_gets_the_continuation_context():
    run = scripted(**APART, verdict=["partial"] * 3).run()
    (call,) = [x for x in run.effects if isinstance(x, fx.BeginCall) and x.agent == "bob"]
    assert call.brief.work.context.summary == "Half of it."


def test_the_analyst_is_not_the_developer_where_the_chain_has_another():
    run = scripted(agents=TWO, verdict=["partial"] * 3).run()
    assert run.callees("analyst") == ["bob", "bob", "bob", "ann"]


@pytest.mark.parametrize("verdict", ["missing", "invalid"])
def test_only_the_analyst_is_rerun_for_bad_xml_and_then_the_next_one(verdict):
    run = scripted(agents=TWO, verdict=[verdict] * 3).run()
    assert (run.callees("developer"), run.callees("analyst")) == (["ann"], ["bob"] * 3 + ["ann"])
    assert [event.attempt for event in run.of(e.XmlMissing | e.OutputValidationFailed)] == [1, 2, 3]
    assert [event.error for event in run.of(e.AgentFailed)] == ["StructuredOutputFailed"]


def test_backoff_doubles_with_jitter():
    delays = waits(scripted(developer=["network"] * 3).run())
    factors = [delay / base for delay, base in zip(delays, (1, 2, 4), strict=True)]
    assert all(0.75 <= factor <= 1.25 for factor in factors)
    assert len({round(factor, 2) for factor in factors}) > 1


@pytest.mark.parametrize(
    ("failure", "seconds"),
    [("network-20s", 20), ("throttled-30s", 30), ("throttled-15m", 900), ("throttled-5h", 3600)],
)
def test_a_lone_agent_is_waited_for_as_long_as_it_asks_up_to_an_hour(failure, seconds):
    assert waits(scripted(developer=[failure]).run()) == [pytest.approx(seconds)]


def test_throttling_costs_no_attempt():
    run = scripted(developer=["throttled"] * 9, limits={"continuations": 0}).run()
    assert run.state.status == "done"


def test_an_agent_that_returns_from_a_limit_has_its_retries_again():
    assert scripted(developer=["throttled"] * 4 + ["network"]).run().state.status == "done"


def test_continuing_during_a_wait_tries_at_once():
    run = scripted(developer=["throttled-15m"]).run(until=e.WaitStarted)
    assert run.state.status == "waiting"
    until = run.state.wait.until
    assert run.send(c.ContinueRequested()).run().of(e.RunFinished)[0].time < until


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ({"verdict": ["partial"] * 3}, "attempts"),
        ({"developer": ["login"]}, "agents"),
        ({"verdict": ["missing"] * 3}, "agents"),
        ({"plan": ["invalid"] * 3, "checklist": 0}, "agents"),
        ({"plan": [3], "checklist": 0, "limits": {"iterations": 2}}, "iterations"),
        ({"checklist": 0, "limits": {"iterations": 0}}, "iterations"),
        ({"review": ["major"] * 2, "rules": {"review": True}}, "review"),
        ({"checklist": 2, "limits": {"cost_usd": 0.5}}, "cost"),
        ({"developer": ["throttled-5h"], "limits": {"run_hours": 0.5}}, "hours"),
    ],
    ids=str,
)
def test_a_limit_that_runs_out_needs_the_operator_who_can_renew_it(script, reason):
    run = scripted(**script).run()
    assert (run.state.status, run.state.hold.reason) == ("needs_operator", reason)
    assert run.state.hold.remedy
    assert run.send(c.ContinueRequested()).run().state.status == "done"


def test_a_fresh_budget_is_whole_even_for_a_developer_who_was_logged_out_after_using_theirs():
    run = scripted(
        agents=TWO,
        verdict=["partial"] * 7,
        analyst=["answers"] * 3 + ["login"],
        developer=["answers"] * 4 + ["login"],
    ).run()
    assert run.state.hold.reason == "agents"
    run.send(c.ContinueRequested()).run()
    assert run.callees("developer")[5:] == ["ann"] * 3


def test_the_operators_choice_of_agent_outlasts_the_step():
    run = scripted(**APART, checklist=2).send(c.AgentChosen("developer", "bob")).run()
    assert run.callees("developer") == ["bob", "bob"]


def test_a_note_reaches_the_next_prompt_once():
    run = scripted(verdict=["partial"]).run(until=e.XmlCleaned).send(c.NoteAdded("Be brief.")).run()
    assert [event.notes for event in run.of(e.PromptPrepared)] == [0, 1, 0]


def test_the_analyst_is_from_another_vendor_where_there_is_one():
    vendors = {"ann": "Anthropic", "bob": "Anthropic", "cy": "OpenAI"}
    run = scripted(agents=("ann", "bob", "cy"), rules={"vendors": vendors}).run()
    assert (run.callees("developer"), run.callees("analyst")) == (["ann"], ["cy"])
