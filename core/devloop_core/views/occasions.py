"""The moments at which an operator who looks elsewhere wants to be told."""

from collections.abc import Iterable

from devloop_core.loop import events as e
from devloop_core.loop.state import State
from devloop_core.views.summary import outcome, position
from devloop_core.views.text import plural


def is_occasion(events: Iterable[e.Event]) -> bool:
    """By events, not by the state, which a rewind or an old run can also show."""
    return any(isinstance(x, e.OperatorNeeded | e.RunFailed | e.RunFinished) for x in events)


def headline(state: State) -> str:
    return f"{outcome(state).capitalize()} · {position(state)} · {state.run.title}"


def news(state: State) -> str:
    if state.hold:
        return state.hold.message
    return f"{plural(len(state.commits), 'commit')} on {state.tree.branch}."
