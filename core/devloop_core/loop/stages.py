"""Where a run can be, and every event that moves it."""

from enum import StrEnum, auto
from typing import Literal

from devloop_core.loop import events as e
from devloop_core.loop.values import Role

Phase = Literal["planning", "development", "commit_message", "review", "done"]


class Stage(StrEnum):
    """Each stage is named for what happens next. They are listed in the order of a run."""

    NEW = auto()
    SETUP = auto()
    OPEN_PLANNING = auto()
    BASELINE = auto()
    WEIGH_BASELINE = auto()
    PLAN = auto()
    READ_PLAN = auto()
    WRITE_PLAN = auto()

    OPEN_DEVELOPMENT = auto()
    NEXT_STEP = auto()
    CONTEXT = auto()
    PROMPT = auto()
    CLEAN_XML = auto()
    DEVELOP = auto()
    CHECK = auto()
    ANALYSE = auto()
    EXTRACT_XML = auto()
    VALIDATE_XML = auto()
    ARCHIVE_XML = auto()
    APPLY = auto()
    JUDGE = auto()
    SETBACK = auto()
    WRITE_CONTINUATION = auto()
    CLEAN_CONTINUATION = auto()
    COMPLETE = auto()

    MESSAGE = auto()
    COMMIT = auto()
    RECHECK = auto()
    PUBLISH = auto()

    OPEN_REVIEW = auto()
    REVIEW = auto()
    READ_REVIEW = auto()
    WEIGH_REVIEW = auto()

    DONE = auto()


S = Stage


def span(first: Stage, last: Stage) -> tuple[Stage, ...]:
    stages = tuple(Stage)
    return stages[stages.index(first) : stages.index(last) + 1]


PHASES: dict[Stage, Phase] = {
    **dict.fromkeys(span(S.NEW, S.WRITE_PLAN), "planning"),
    **dict.fromkeys(span(S.OPEN_DEVELOPMENT, S.WRITE_CONTINUATION), "development"),
    **dict.fromkeys(span(S.CLEAN_CONTINUATION, S.PUBLISH), "commit_message"),
    **dict.fromkeys(span(S.OPEN_REVIEW, S.WEIGH_REVIEW), "review"),
    S.DONE: "done",
}

# Whose turn it is, or comes next.
ROLE_AT: dict[Stage, Role] = {
    **dict.fromkeys(Stage, "developer"),
    **dict.fromkeys(span(S.NEW, S.READ_PLAN), "planner"),
    **dict.fromkeys(span(S.ANALYSE, S.VALIDATE_XML), "analyst"),
    **dict.fromkeys(span(S.OPEN_REVIEW, S.DONE), "reviewer"),
}

IN_STEP = frozenset(span(S.CONTEXT, S.RECHECK))

# Stages that rest on the checks' last results, which an edit from outside makes worthless.
CHECKED = frozenset((*span(S.ANALYSE, S.JUDGE), *span(S.CLEAN_CONTINUATION, S.RECHECK)))

# An event listed here is legal only in the stages that it lists. All others leave the stage be.
TRANSITIONS: dict[type[e.Event], dict[Stage, Stage]] = {
    e.RunStarted: {S.NEW: S.SETUP},
    e.WorkspacePrepared: {S.SETUP: S.OPEN_PLANNING},
    e.PlanningStarted: {S.OPEN_PLANNING: S.BASELINE},
    e.ChecksRun: {S.BASELINE: S.WEIGH_BASELINE, S.CHECK: S.ANALYSE, S.RECHECK: S.COMMIT},
    e.BaselineRecorded: {S.WEIGH_BASELINE: S.PLAN},
    e.ChecklistAdopted: {S.PLAN: S.WRITE_PLAN},
    e.PlanningSkipped: {S.PLAN: S.OPEN_REVIEW},
    e.PlannerInvoked: {S.PLAN: S.READ_PLAN},
    e.PlanValidated: {S.READ_PLAN: S.WRITE_PLAN},
    e.DocumentRejected: {S.READ_PLAN: S.PLAN, S.READ_REVIEW: S.REVIEW},
    e.PlanWritten: {S.WRITE_PLAN: S.OPEN_DEVELOPMENT},
    e.PhaseStarted: {S.OPEN_DEVELOPMENT: S.NEXT_STEP},
    e.IterationStarted: {S.NEXT_STEP: S.CONTEXT},
    e.ContextPrepared: {S.CONTEXT: S.PROMPT},
    e.PromptPrepared: {S.PROMPT: S.CLEAN_XML},
    e.XmlCleaned: {S.CLEAN_XML: S.DEVELOP},
    e.AgentInvoked: {S.DEVELOP: S.CHECK},
    e.AnalysisAgentInvoked: {S.ANALYSE: S.EXTRACT_XML},
    e.XmlExtracted: {S.EXTRACT_XML: S.VALIDATE_XML},
    e.XmlMissing: {S.EXTRACT_XML: S.ANALYSE},
    e.OutputValidationFailed: {S.VALIDATE_XML: S.ANALYSE},
    e.XmlValidated: {S.VALIDATE_XML: S.ARCHIVE_XML},
    e.XmlArchived: {S.ARCHIVE_XML: S.APPLY},
    e.OutcomeApplied: {S.APPLY: S.JUDGE},
    e.OverrideStarted: dict.fromkeys(IN_STEP, S.CHECK),
    e.VerdictOverridden: {S.ANALYSE: S.JUDGE},
    e.ClaimRejected: {S.JUDGE: S.SETBACK, S.COMMIT: S.SETBACK},
    e.ContinuationTriggered: dict.fromkeys((S.JUDGE, S.SETBACK), S.WRITE_CONTINUATION),
    e.ContinuationBudgetExhausted: dict.fromkeys((S.JUDGE, S.SETBACK), S.WRITE_CONTINUATION),
    e.ContinuationContextWritten: {S.WRITE_CONTINUATION: S.CONTEXT},
    e.ContinuationSucceeded: {S.JUDGE: S.CLEAN_CONTINUATION},
    e.ContinuationContextCleaned: {S.CLEAN_CONTINUATION: S.COMPLETE},
    e.IterationCompleted: {S.JUDGE: S.MESSAGE, S.COMPLETE: S.MESSAGE},
    e.CommitMessagePrepared: {S.MESSAGE: S.COMMIT},
    e.CommitRefused: {S.COMMIT: S.SETBACK},
    e.HookRewroteFiles: {S.COMMIT: S.RECHECK},
    e.CommitPrepared: {S.COMMIT: S.PUBLISH},
    e.Committed: {S.PUBLISH: S.NEXT_STEP},
    e.CommitSkipped: {S.MESSAGE: S.NEXT_STEP, S.COMMIT: S.NEXT_STEP},
    e.PhaseCompleted: {S.NEXT_STEP: S.OPEN_REVIEW},
    e.ReviewStarted: {S.OPEN_REVIEW: S.REVIEW},
    e.ReviewerInvoked: {S.REVIEW: S.READ_REVIEW},
    e.ReviewValidated: {S.READ_REVIEW: S.WEIGH_REVIEW},
    e.StepAdded: {S.WEIGH_REVIEW: S.WRITE_PLAN, S.NEXT_STEP: S.WRITE_PLAN},
    e.RunFinished: {S.OPEN_REVIEW: S.DONE, S.WEIGH_REVIEW: S.DONE},
}

# These may come in any stage, and send the run back from the ones that they list.
DETOURS: dict[type[e.Event], dict[Stage, Stage]] = {
    e.AgentFailed: {S.DEVELOP: S.CONTEXT},
    e.AgentTimedOut: {S.CHECK: S.SETBACK},
    e.OutsideEditsFound: dict.fromkeys(CHECKED, S.CHECK),
    e.BranchMoved: {S.PUBLISH: S.COMMIT},
    e.AttemptRestarted: {
        **dict.fromkeys(IN_STEP - {S.WRITE_CONTINUATION}, S.CONTEXT),
        S.READ_PLAN: S.PLAN,
        S.OPEN_DEVELOPMENT: S.PLAN,
        S.READ_REVIEW: S.REVIEW,
        S.WEIGH_REVIEW: S.REVIEW,
    },
}


class IllegalTransition(Exception):
    """A fault of ours, or a journal that was edited."""


def stage_after(stage: Stage, event: e.Event) -> Stage:
    moves = TRANSITIONS.get(type(event))
    if isinstance(event, e.IterationCompleted) and not event.output_valid:
        moves = {S.ANALYSE: S.ANALYSE}  # An analyst is out of retries, and the next one is asked.
    if moves is None:
        return DETOURS.get(type(event), {}).get(stage, stage)
    if stage not in moves:
        raise IllegalTransition(f"{event.type} cannot happen at stage {stage}")
    return moves[stage]
