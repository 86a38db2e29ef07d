"""The simulated world's half of a rewind, which looks back as the real one does in the journal."""

from dataclasses import replace

from devloop_core.loop import events as e
from tests.loop.checkout import differing, overlay


class Past:
    def __init__(self, checkout):
        self._checkout = checkout
        self.events, self.states = [], []
        self.batch_ends = []

    def recall(self, seq):
        return self.states[seq - 1]

    def plan(self, to):
        checkout, now = self._checkout, self.states[-1]
        if not (1 <= to <= now.seq and checkout.on_branch):
            return [e.RewindRefused("There is no such event on this branch.", "Name another.")]
        earliest = max(to, next(state.seq for state in self.states if state.tree.seen))
        then = self.recall(next(end for end in self.batch_ends if end >= earliest))
        caught_up = checkout.inspect(now.tree, "keep")
        ours, theirs = set(), set()
        for event in (*self.events[then.seq :], *caught_up):
            if isinstance(event, e.SnapshotTaken | e.Rewound):
                by_operator = getattr(event, "cause", None) == "operator"
                (theirs if by_operator else ours).update(event.touched)
        after = overlay(checkout.disk, checkout.stored[then.tree.seen], ours - theirs)
        planned = e.RewindPlanned(
            to=then.seq,
            old_branch=now.tree.branch,
            old_head=checkout.head,
            branch=now.tree.branch,
            head=then.tree.head,
            before=checkout.store(checkout.disk),
            after=checkout.store(after),
            kept=tuple(sorted(ours & theirs)),
        )
        return [*caught_up, planned]

    def apply(self, plan):
        checkout, then = self._checkout, self.recall(plan.to).tree
        before, after = checkout.stored[plan.before], checkout.stored[plan.after]
        planned = differing(before, after)
        untouched = set(planned) - set(differing(before, checkout.disk))
        checkout.disk, checkout.head = overlay(checkout.disk, after, untouched), plan.head
        rewound = e.Rewound(plan.to, plan.branch, then.seen, planned, plan.kept, undo=plan.seq)
        return [rewound, *checkout.inspect(replace(then, branch=plan.branch), "keep")]
