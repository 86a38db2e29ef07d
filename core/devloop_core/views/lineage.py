"""Which events led to a moment of the run, and which were abandoned by a rewind."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from devloop_core.loop import events as e
from devloop_core.loop.commands import RewindRequested
from devloop_core.views.attempts import AttemptView, attempts


class Lineage:
    """The path to the event `end`. A rewind to an abandoned event brings that path back."""

    def __init__(self, rewinds: Sequence[e.Rewound], end: int) -> None:
        self._rewinds = [rewind for rewind in rewinds if rewind.seq <= end]
        self._stretches = []
        for rewind in reversed(self._rewinds):
            if rewind.seq <= end:
                self._stretches.append(range(rewind.seq, end + 1))
                end = rewind.to
        self._stretches.append(range(1, end + 1))

    def __contains__(self, seq: int) -> bool:
        return any(seq in stretch for stretch in self._stretches)

    def abandons(self, event: e.Event) -> bool:
        """What it took to rewind belongs to neither path."""
        rewinding = isinstance(event, RewindRequested | e.RewindPlanned | e.Rewound)
        return not rewinding and event.seq not in self

    def forsaken(self) -> Iterator["Lineage"]:
        """The path as it stood before each rewind."""
        return (Lineage(self._rewinds, rewind.seq - 1) for rewind in self._rewinds)


def paths(events: Iterable[e.Event], lineage: Lineage, role: str) -> list[list[AttemptView]]:
    """That role's attempts on the live path, and then on each path that a rewind left."""
    known = list(events)
    found = []
    for path in (lineage, *lineage.forsaken()):
        views = [v for v in attempts(x for x in known if x.seq in path) if v.first.role == role]
        if role != "developer":
            views = [replace(view, number=number) for number, view in enumerate(views, 1)]
        found.append(views)
    live = {view.first.seq: view for view in found[0]}
    for views in found[1:]:
        for view in views:
            # A rewind into the middle of an attempt abandons only the way that it ended.
            twin = live.get(view.first.seq)
            cut = view.outcome and view.last_event.seq not in lineage
            view.abandoned = bool(not twin or cut)
    return found


def side_by_side(found: list[list[AttemptView]]) -> list[tuple[int, int]]:
    """Each attempt once, in order of time, as the number of its path and its place on that."""
    places = {}
    for path, views in enumerate(found):
        for index, view in enumerate(views):
            if not path or view.abandoned:
                ending = view.last_event.seq if view.outcome else 0
                places[view.first.seq, not path, ending] = path, index
    return [places[key] for key in sorted(places)]
