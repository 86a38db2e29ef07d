"""The reducer's half for the operator's commands.

A command can arrive while an effect runs, so it only sets flags; the policy acts on them once
that effect has reported.
"""

from collections.abc import Container
from dataclasses import replace
from typing import Any

from devloop_core.loop import commands as c
from devloop_core.loop.stages import Stage
from devloop_core.loop.state import Allowance, Hold, State, Turn
from devloop_core.loop.values import Role, Treatment


def obey(s: State, command: c.Command) -> State:
    match command:
        case c.AbortRequested():
            return replace(s, hold=Hold("paused"), cancelled=True, pausing=False)
        case c.RunInterrupted():
            hold = Hold("aborted" if isinstance(command, c.RunAborted) else "interrupted")
            return replace(s, hold=hold, cancelled=True, pausing=False)
        case c.PauseRequested():
            return replace(s, pausing=True)
        case c.RunResumed(edits):
            s = replace(s, cancelled=True, stale=edits, orphaned=_died_at_work(s))
            # The screen resumes with "ask", and shows the question again before it is answered.
            return _release(s if edits == "ask" else _approve(s), edits)
        case c.RewindRequested():
            hold = s.hold if s.hold and s.hold.kind == "needs_operator" else Hold("paused")
            return replace(s, rewind=command, cancelled=True, hold=hold, pausing=False)
        case c.ContinueRequested(edits):
            return _release(_approve(s), edits)
        case c.PlanEdited(after, steps):
            # The operator's own steps do not count against the limit on added ones.
            grown = max(0, after + len(steps) - len(s.steps))
            allowance = replace(s.allowance, iteration=s.allowance.iteration + grown)
            return replace(s, steps=s.steps[:after] + steps, allowance=allowance)
        case c.OverrideRequested():
            return replace(_release(s, "ask"), overriding=True, retry=None, cancelled=True)
        case c.FindingsChosen(fix):
            return _release(_approve(_with_findings(s, fix)), "keep")
        case c.RetryRequested(note=note, agent=agent):
            if agent:
                s = _choose(s, s.retried_role, agent)
            s = _with_note(_release(s, "ask"), note)
            return replace(s, retry=command, overriding=False, cancelled=True)
        case c.AgentChosen(role, agent, now):
            s = _choose(s, role, agent)
            if role != s.role:
                return s
            if not now:
                return replace(s, wait=None, stale=s.stale or "keep") if s.wait else s
            cancelled = s.cancelled or (s.call is not None and s.call.agent != agent)
            return replace(_release(s, "ask"), cancelled=cancelled)
        case c.NoteAdded(note):
            return _with_note(s, note)
        case c.FailuresTolerated():
            return replace(s, rules=replace(s.rules, tolerate_failing=True))
        case c.LimitsChanged(changes):
            return _with_limits(s, changes)
    raise TypeError(f"{command.type} is not a command that the loop knows")


def _died_at_work(s: State) -> bool:
    return s.orphaned or not (s.hold or s.stale)


def _approve(s: State) -> State:
    asked = s.hold and s.hold.reason in ("plan", "commit", "findings", "review")
    return replace(s, approved=s.awaiting) if asked else s


def _with_findings(s: State, fix: tuple[int, ...]) -> State:
    review = s.review
    chosen = tuple(replace(f, severity="major") for n, f in enumerate(review.findings) if n in fix)
    review = replace(
        review,
        findings=chosen,
        minor=tuple(finding for finding in review.minor if finding not in review.findings),
        dismissed=review.dismissed
        + tuple(f for n, f in enumerate(review.findings) if n not in fix),
    )
    return replace(s, review=review)


def _with_limits(s: State, changes: dict[str, Any]) -> State:
    """The new figure is the whole allowance. If it is used up too, the policy holds again."""
    if s.spent_limit in changes:
        s = _release(s, "ask")
    rules = replace(s.rules, limits=replace(s.rules.limits, **changes))
    return replace(s, rules=rules, allowance=counted_afresh(s, changes))


def counted_afresh(s: State, changed: Container[str]) -> Allowance:
    """The marks, once these limits count from the run's start again."""
    marks = s.allowance
    return Allowance(
        iteration=len(s.run.steps) if "iterations" in changed else marks.iteration,
        review=0 if "review_passes" in changed else marks.review,
        cost_usd=0.0 if "cost_usd" in changed else marks.cost_usd,
        seconds=0.0 if "run_hours" in changed else marks.seconds,
    )


def _with_note(s: State, note: str) -> State:
    if not note.strip():
        return s
    # A prompt that is written but not yet sent is written again.
    unsent = s.call is None and s.stage in (Stage.CLEAN_XML, Stage.DEVELOP)
    return replace(s, notes=(*s.notes, note), stage=Stage.PROMPT if unsent else s.stage)


def _choose(s: State, role: Role, agent: str) -> State:
    """The operator's choice outranks whatever the run holds against that agent."""
    roster = replace(
        s.roster,
        chosen=s.roster.chosen | {role: agent},
        limited={name: until for name, until in s.roster.limited.items() if name != agent},
        barred={name: why for name, why in s.roster.barred.items() if name != agent},
    )
    spent = tuple(each for each in s.turn.spent if (each.role, each.agent) != (role, agent))
    attempts = s.turn.attempts
    if role == "developer" and spent != s.turn.spent:
        attempts = attempts | {agent: 0}
    return replace(s, roster=roster, turn=replace(s.turn, spent=spent, attempts=attempts))


def _release(s: State, edits: Treatment) -> State:
    if s.wait:
        s = replace(s, roster=replace(s.roster, limited={}), stale=s.stale or edits)
    if s.hold:
        s = replace(_fresh_budget(s, s.hold), stale=edits)
        if s.hold and s.hold.reason == "overlap" and edits == "join":
            overlap = set(s.tree.overlap)
            protected = tuple(path for path in s.tree.protected if path not in overlap)
            s = replace(s, tree=replace(s.tree, protected=protected))
    return replace(s, hold=None, wait=None, pausing=False)


def _fresh_budget(s: State, hold: Hold) -> State:
    """Renew the limit that ran out, and only that one."""
    marks = s.allowance
    match hold.reason:
        case "attempts" | "agents" if s.role == "developer":
            return replace(s, turn=Turn(), roster=replace(s.roster, barred={}))
        case "agents":
            turn = replace(s.turn, spent=tuple(e for e in s.turn.spent if e.role != s.role))
            return replace(s, turn=turn, roster=replace(s.roster, barred={}))
        case "iterations":
            # Under a limit of none, each grant allows one step, or the hold could never end.
            marks = replace(marks, iteration=s.iteration + (s.rules.limits.iterations == 0))
        case "review":
            marks = replace(marks, review=s.review.passes)
        case "cost":
            marks = replace(marks, cost_usd=s.ledger.cost_usd)
        case "hours":
            marks = replace(marks, seconds=s.ledger.seconds)
    return replace(s, allowance=marks)
