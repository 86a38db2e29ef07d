"""Arbitrary runs whose operator edits the plan, overrides verdicts and approves things."""

from functools import cache
from random import Random

from devloop_core.loop import commands as c
from devloop_core.loop.values import ROLES, Limits, Rules, Step
from tests.loop.fate import Dice, Script
from tests.loop.simulation import Simulation


def _steering(random, state):
    titles = random.sample("VWXYZ", random.randint(0, 2))
    return random.choice(
        [
            c.PlanEdited(state.iteration, tuple(map(Step, titles))),
            c.OverrideRequested(state.iteration),
            c.FindingsChosen(random.choice([(), (0,)])),
            c.RetryRequested(),
        ]
    )


def _play(seed):
    random, dice = Random(seed), Dice(seed)
    approve = tuple(what for what in ("plan", "commit", "findings") if random.random() < 0.5)
    rules = Rules(dict.fromkeys(ROLES, ("ann",)), ("test",), Limits(run_hours=2), approve=approve)
    run = Simulation(dice, rules, review_from="commit-0" if seed % 8 == 0 else None)
    for _ in range(200):
        if random.random() < (0.6 if run.state.hold else 0.03):
            run.send(_steering(random, run.state))
        if not run.advance():
            run.stay_away()
            run.send(c.ContinueRequested("keep"))
    run.world.fate = Script()
    for _ in range(40):
        run.stay_away()
        run.send(c.ContinueRequested("join")).run()
    return run


@cache
def steered_runs():
    return [_play(seed) for seed in range(80)]
