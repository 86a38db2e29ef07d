"""Arbitrary runs. Every property sees the same ones, so each is played only once."""

from dataclasses import dataclass
from functools import cache

from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from devloop_core.loop import commands as c
from devloop_core.loop import events as e
from devloop_core.loop.stages import Stage
from devloop_core.loop.values import ROLES, Limits, Rules
from tests.loop.fate import AGENTS, Dice, Script
from tests.loop.simulation import Simulation

EXAMPLES = 160
STORM = 150
"""For how many turns the operator, outsiders and crashes interfere."""
MOST_RELEASES = 25
MOST_REWINDS = 3


@dataclass(frozen=True)
class Scenario:
    dice: int
    chains: tuple[tuple[str, ...], ...]
    checks: tuple[str, ...]
    limits: Limits
    review: bool
    tolerate_failing: bool
    checklist: int
    dirty: bool
    include_changes: bool


_chain = st.lists(st.sampled_from(AGENTS), min_size=1, unique=True).map(tuple)
_scenarios = st.builds(
    Scenario,
    dice=st.integers(0, 2**32),
    chains=st.tuples(*[_chain] * len(ROLES)) | _chain.map(lambda one: (one,) * len(ROLES)),
    checks=st.sampled_from([("test",), ("test", "lint"), ()]),
    limits=st.builds(
        Limits,
        continuations=st.integers(0, 2),
        xml_retries=st.integers(0, 2),
        agent_retries=st.integers(0, 3),
        iterations=st.sampled_from([25, 2, 1, 0]),
        review_passes=st.sampled_from([2, 1, 0]),
        cost_usd=st.sampled_from([None, None, 1.0, 4.0]),
        run_hours=st.sampled_from([2.0, 0.1]),
    ),
    review=st.sampled_from([True, True, False]),
    checklist=st.integers(0, 3) | st.just(0),
)


def for_any_scenario(test):
    # Another seed of the dice is no simpler than this one, so shrinking would only take time.
    limited = settings(max_examples=EXAMPLES, derandomize=False, phases=[Phase.generate])
    return seed(1)(limited(given(scenario=_scenarios)(test)))


@dataclass
class Played:
    run: Simulation
    status_left_alone: str


def _rewinds(run, dice):
    """Whether the operator has asked to undo the last rewind, or to go back from a run's end."""
    rewinds = run.of(e.Rewound)
    if len(rewinds) >= MOST_REWINDS or not run.state.accepts(c.RewindRequested):
        return False
    if rewinds and dice("rewound") == "undoes":
        run.send(c.RewindRequested(rewinds[-1].undo))
    elif run.state.phase in ("review", "done") and dice("finished") == "rewinds":
        run.send(c.RewindRequested(dice.target(run.state.seq)))
    return bool(run.state.rewind)


@cache
def play(scenario):
    """A storm of interference, then nobody at the keys, then good agents and a willing operator."""
    # Hypothesis varies one field at a time, and each such variant should roll differently.
    dice = Dice(repr(scenario))
    chains = dict(zip(ROLES, scenario.chains, strict=True))
    rules = Rules(
        chains, scenario.checks, scenario.limits, scenario.review, scenario.tolerate_failing
    )
    run = Simulation(dice, rules, scenario.checklist, scenario.dirty, scenario.include_changes)
    for _ in range(STORM):
        run.send(dice("between"))
        if run.state.stage is Stage.READ_REVIEW:  # Reviews are too short to be hit by chance.
            _rewinds(run, dice)
        if run.advance():
            continue
        run.stay_away()
        if _rewinds(run, dice):
            continue
        if run.state.status == "done":
            break
        left = run.state.status in ("interrupted", "aborted")
        run.send(c.RunResumed() if left else dice("held"))
        if run.state.hold:
            run.send(c.ContinueRequested("keep"))

    dice.leave_alone()
    status = run.run().state.status

    run.world.fate = Script()
    for _ in range(MOST_RELEASES):
        if run.state.status != "done":
            run.stay_away()
            run.send(c.ContinueRequested("join")).run()
    return Played(run, status)


@cache
def all_runs():
    played = []
    for_any_scenario(lambda scenario: played.append(play(scenario).run))()
    return played
