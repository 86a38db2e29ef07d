"""What a rewind takes back, and what it never does."""

from dataclasses import asdict, replace

from devloop_core.loop import events as e
from devloop_core.loop.stages import Stage
from devloop_core.loop.state import Hold, State
from devloop_core.loop.steering import counted_afresh

# A call in flight then is long over, its prompt's number is taken, and its commit may be stale.
_SAFE_FOOTING = {
    Stage.CLEAN_XML: Stage.CONTEXT,
    Stage.DEVELOP: Stage.CONTEXT,
    Stage.PUBLISH: Stage.COMMIT,
}


def rewound(now: State, then: State, event: e.Rewound) -> State:
    """The run as it was `then`, but for cost, time, rate limits and the operator's own wishes."""
    before, after = asdict(then.rules.limits), asdict(now.rules.limits)
    changed = {key for key in after if after[key] != before[key]}
    hold = None
    if (now.hold or now.pausing) and then.stage is not Stage.DONE:
        needed = then.hold and then.hold.kind == "needs_operator"
        # Releasing such a hold renews a budget, which may no longer be the one that ran out.
        outdated = then.spent_limit in {"cost_usd", "run_hours", *changed}
        hold = then.hold if needed and not outdated else Hold("paused")
    return replace(
        then,
        seq=now.seq,
        time=now.time,
        stage=_SAFE_FOOTING.get(then.stage, then.stage),
        tree=replace(then.tree, branch=event.branch, artefacts=now.tree.artefacts),
        rules=now.rules,
        roster=now.roster,
        ledger=now.ledger,
        allowance=replace(
            counted_afresh(then, changed),
            cost_usd=now.allowance.cost_usd,
            seconds=now.allowance.seconds,
        ),
        notes=now.notes,
        notes_prompted=0,
        hold=hold,
        call=None,
        failure=None,
        wait=None,
        pausing=False,
        retry=None,
        overriding=False,
        rewind=None,
        orphaned=False,
    )
