"""The part of a run that the panes show: the live end of it, or what the operator has selected."""

from dataclasses import dataclass, replace
from typing import Literal

from devloop_core.journal.store import Journal
from devloop_core.loop.state import State
from devloop_core.loop.values import CheckResult
from devloop_core.views.attempts import AttemptView, attempts

Place = int | Literal["planner", "reviewer"]
"""A row of the Iterations pane: a step's number, or planning or review by the role that does it."""


@dataclass(frozen=True)
class Selection:
    """An attempt of None is the place's latest."""

    place: Place
    attempt: int | None = None


@dataclass(frozen=True)
class Scene:
    state: State
    place: Place
    attempts: list[AttemptView]
    index: int

    @property
    def attempt(self) -> AttemptView | None:
        return self.attempts[self.index] if self.attempts else None

    @property
    def is_live(self) -> bool:
        return self.place == live_place(self.state) and self.index >= len(self.attempts) - 1

    @property
    def judged(self) -> "Scene":
        """Until a live continuation has results of its own, the attempt that led to it."""
        view = self.attempt
        if self.is_live and view and not (view.outcome or view.checks or view.validations):
            for index in reversed(range(self.index)):
                if self.attempts[index].validations:
                    return replace(self, index=index)
        return self

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        if self.place == "planner":
            return self.state.baseline
        if self.place == "reviewer":
            return self.state.checks if self.is_live or self.attempts else ()
        return self.attempt.checks.results if self.attempt and self.attempt.checks else ()


def look(journal: Journal, state: State, selection: Selection | None) -> Scene:
    """Everything is read as of `state`, so an earlier state gives the panes as they were then."""
    place = selection.place if selection else live_place(state)
    if isinstance(place, int):
        views = attempts(journal.of_iteration(place, state.seq))
    else:
        calls = (v for v in attempts(journal.of_iteration(0, state.seq)) if v.first.role == place)
        views = [replace(view, number=number) for number, view in enumerate(calls, 1)]
    chosen = selection.attempt if selection else None
    return Scene(state, place, views, max(0, len(views) - 1) if chosen is None else chosen)


def has_review(state: State) -> bool:
    return state.rules.review and (state.rules.limits.review_passes > 0 or state.review.passes > 0)


def live_place(state: State) -> Place:
    if state.phase in ("review", "done") and has_review(state):
        return "reviewer"
    if state.phase == "planning" and state.review.passes:
        return "reviewer"
    return state.iteration or "planner"


def place_count(state: State) -> int:
    return 1 + len(state.steps) + has_review(state)


def place_at(state: State, row: int) -> Place:
    return "reviewer" if row > len(state.steps) else row or "planner"


def row_of(state: State, place: Place) -> int:
    if isinstance(place, int):
        return place
    return 0 if place == "planner" else len(state.steps) + 1
