"""From a folder and a task to a Runner: what would happen, then making it happen."""

import os
import secrets
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from devloop_core.agents import catalogue
from devloop_core.agents.protocol import Account
from devloop_core.config import loading
from devloop_core.config.settings import Settings
from devloop_core.config.trust import Untrusted
from devloop_core.errors import Problem, disk_faults
from devloop_core.journal.runs import JOURNAL_FILE, Runs, StoredRun, is_locked, try_lock
from devloop_core.journal.store import Journal
from devloop_core.loop.commands import (
    AgentChosen,
    Command,
    OverrideRequested,
    RewindRequested,
    RunResumed,
)
from devloop_core.loop.events import RunStarted
from devloop_core.loop.state import State
from devloop_core.loop.values import ROLES, Role, Rules, Treatment
from devloop_core.processes.access import SandboxKind
from devloop_core.runner import confinement, rewinding
from devloop_core.runner.engine import Runner
from devloop_core.runner.options import Options
from devloop_core.runner.prompting import check_templates
from devloop_core.runner.setup import Setup
from devloop_core.tasks import Task, parse_task, slug
from devloop_core.workspace.bases import Base, find_base
from devloop_core.workspace.detect import detect_checks
from devloop_core.workspace.repository import Repository, free_branch
from devloop_core.workspace.sandbox import obstacle


@dataclass(frozen=True)
class Survey:
    """How a run would start here. `obstacle` says why it cannot."""

    repository: Repository
    options: Options
    loaded: loading.Loaded
    current_branch: str | None
    branches: frozenset[str]
    agents: tuple[str, ...]
    chains: dict[Role, tuple[str, ...]]
    checks: tuple[str, ...]
    dirty: tuple[str, ...]
    unfinished: State | None
    sandbox: SandboxKind | Problem
    """A Problem says why there is none, although one is wanted."""
    obstacle: Problem | None = None
    base: Base | None = None
    """Of a run that only reviews."""

    @property
    def root(self) -> Path:
        return self.repository.root

    @property
    def untrusted(self) -> Untrusted | None:
        return self.loaded.untrusted

    def accounts(self) -> dict[str, Account]:
        """Of the agents in the chains. It can take seconds."""
        return catalogue.accounts(_on_offer(self.chains, ()), self.loaded.settings)

    def task_from(self, text: str) -> Task:
        """A review needs no task, and takes a checklist as what the branch should have done."""
        if not self.base:
            return parse_task(text)
        unasked = (
            f"# Review {self.current_branch} against {self.base.name}\n\n"
            "No task was given. Judge the changes by what they evidently set out to do."
        )
        return replace(parse_task(text if text.strip() else unasked), steps=())

    def branch_for(self, title: str) -> str:
        if not self.options.branch and self.current_branch:
            return self.current_branch
        return free_branch(slug(title), self.branches)


def survey(cwd: Path, options: Options) -> Survey:
    """Changes nothing. Raises a Problem outside a repository, or for a broken configuration."""
    repository = Repository.find(cwd)
    loaded = loading.load(repository.root, options.config, options.isolated)
    check_templates(loaded.templates)
    settings = loaded.settings
    if options.review_base is not None:
        options = replace(options, branch=False)
    usable = catalogue.detect_agents(settings, repository.root)
    chains = _chains(settings, options, usable)
    checks = options.checks or settings.checks
    found = Survey(
        repository,
        options,
        loaded,
        current_branch=repository.branch(),
        branches=repository.branches(),
        agents=_on_offer(chains, usable),
        chains=chains,
        checks=detect_checks(repository.root) if checks is None else checks,
        dirty=repository.uncommitted(),
        unfinished=_unfinished(repository),
        sandbox="none",
    )
    try:
        _require_ready(found)
        found = replace(found, base=_base(found))
        if options.sandbox and settings.sandbox.enabled:
            found = replace(found, sandbox=confinement.choose(settings, _on_offer(chains, ())))
    except Problem as problem:
        return replace(found, obstacle=problem)
    return found


def _base(found: Survey) -> Base | None:
    if found.options.review_base is None:
        return None
    if not (found.options.review and found.loaded.settings.limits.review_passes):
        raise Problem(
            "A review was asked for, but reviews are turned off.",
            "Leave out --no-review, and set `review_passes` to 1 or more.",
        )
    return find_base(found.repository.git, found.options.review_base)


def _chains(
    settings: Settings, options: Options, usable: tuple[str, ...]
) -> dict[Role, tuple[str, ...]]:
    developer = (
        options.agents or settings.roles.developer or catalogue.default_chain(settings, usable)
    )
    named = settings.roles.model_dump() | {"developer": developer}
    return {role: tuple(dict.fromkeys(named[role] or developer)) for role in ROLES}


def _on_offer(chains: dict[Role, tuple[str, ...]], usable: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys((*chains["developer"], *(n for c in chains.values() for n in c), *usable))
    )


def _place(repository: Repository) -> Path:
    return Path(os.path.relpath(repository.git_dir, repository.common_dir))


def _unfinished(repository: Repository) -> State | None:
    for run in Runs(repository.common_dir).all():
        try:
            if Setup.of(run).git_dir == _place(repository):
                state = run.state()
                run.require_whole()
                return state if state.hold and not is_locked(run.lock) else None
        except Problem:  # It cannot be resumed, which is no reason to refuse a new run.
            return None
    return None


def _require_ready(found: Survey) -> None:
    if found.untrusted:
        raise found.untrusted.problem
    if is_locked(found.repository.lock):
        raise _busy()
    if not found.chains["developer"]:
        raise Problem(
            "No coding agent was found.",
            "Install one (npm install -g @anthropic-ai/claude-code), or set ANTHROPIC_API_KEY, "
            "OPENAI_API_KEY or OPENROUTER_API_KEY. `devloop-tui demo` needs neither.",
        )
    for name in dict.fromkeys(name for chain in found.chains.values() for name in chain):
        catalogue.require(name, found.loaded.settings, found.root)
    found.repository.require_ready()
    if not found.options.branch and not found.current_branch:
        reviewing = found.options.review_base is not None
        raise Problem(
            "HEAD is detached, so there is no branch to stay on.",
            "Make one with: git switch -c NAME" if reviewing else "Leave out --no-branch.",
        )


def _busy() -> Problem:
    return Problem(
        "Another run is working in this tree.",
        "Wait for it or quit it; `devloop-tui status` shows where it is.",
    )


def _take(lock: Path, held: ExitStack) -> None:
    file = try_lock(lock)
    if file is None:
        raise _busy()
    held.enter_context(file)


@disk_faults()
def start(found: Survey, task: Task) -> Runner:
    """Records a new run. The work tree is first touched by `Runner.drive`."""
    if found.obstacle:
        raise found.obstacle
    sandbox = found.sandbox
    if isinstance(sandbox, Problem):
        raise sandbox
    repository, settings, options = found.repository, found.loaded.settings, found.options
    # The start screen may have been open for a long time.
    found = replace(found, current_branch=repository.branch(), branches=repository.branches())
    rules = Rules(
        found.chains,
        found.checks,
        settings.limits,
        review=bool(found.base) or (settings.review and options.review),
        approve=settings.approve if options.approve is None else options.approve,
        tolerate_failing=options.tolerate_failing,
        vendors=catalogue.vendors(found.agents, settings),
    )
    with ExitStack() as held:
        _take(repository.lock, held)
        run = Runs(repository.common_dir).create()
        _take(run.lock, held)
        setup = Setup(
            git_dir=_place(repository),
            token=secrets.token_hex(8),
            settings=settings,
            templates=found.loaded.templates,
            sandbox=sandbox,
        )
        setup.save(run)
        first = RunStarted(
            run.id,
            task.title,
            task.text,
            rules,
            found.branch_for(task.title),
            task.steps,
            options.include_changes,
            found.base.commit if found.base else None,
            seq=1,
            time=time.time(),
        )
        _create_journal(run, first)
        return Runner(repository, run, setup, found.agents, held.pop_all())


def _create_journal(run: StoredRun, first: RunStarted) -> None:
    # Built aside, so that no reader and no crash ever finds a run without its first event.
    draft = run.folder / "draft.db"
    with closing(Journal(draft, create=True)) as journal:
        journal.append(State(), [first])
    draft.rename(run.folder / JOURNAL_FILE)


@disk_faults()
def resume(
    cwd: Path,
    run_id: str | None,
    edits: Treatment = "ask",
    config: Path | None = None,
    steering: Sequence[Command] = (),
    sandbox: bool = True,
    accept: bool = False,
) -> Runner:
    """Takes over a stored run, the latest by default. `edits` is for files changed meanwhile.

    `config` mends agents and writable paths. The run's checks and limits are not read again.
    `accept` overrides the verdict on the step that the run is in.
    """
    repository, run, setup = _stored(cwd, run_id)
    with ExitStack() as held:
        _take(repository.lock, held)
        _take(run.lock, held)
        run.require_whole()
        if config:
            named = loading.load(repository.root, config).settings
            mended = {"agents": setup.settings.agents | named.agents, "sandbox": named.sandbox}
            setup = setup.model_copy(update={"settings": setup.settings.model_copy(update=mended)})
        if sandbox and setup.sandbox == "bubblewrap" and (problem := obstacle()):
            raise problem
        if accept:
            steering = (*steering, _override(run.state()))
        for command in steering:
            if isinstance(command, AgentChosen):
                catalogue.require(command.agent, setup.settings, repository.root)
        if config:
            setup.save(run)
        if not sandbox:
            setup = setup.model_copy(update={"sandbox": "none"})
        usable = catalogue.detect_agents(setup.settings, repository.root)
        agents = _on_offer(run.state().rules.chains, usable)
        runner = Runner(repository, run, setup, agents, held.pop_all())
    for command in (RunResumed(edits), *steering):
        runner.send(command)
    return runner


def _override(state: State) -> OverrideRequested:
    if not state.accepts(OverrideRequested):
        raise Problem(
            f"Run {state.run.run} has no unfinished attempt at a step to accept.",
            "Leave out --accept.",
        )
    return OverrideRequested(state.iteration)


@disk_faults()
def rewind(cwd: Path, run_id: str | None, seq: int) -> Runner:
    """Takes over a stored run, finished or not. Driving it makes the rewind, and then holds."""
    repository, run, setup = _stored(cwd, run_id)
    with ExitStack() as held:
        _take(repository.lock, held)
        _take(run.lock, held)
        run.require_whole()
        with closing(run.journal()) as journal:
            now = journal.state()
            rewinding.target(journal, repository, now, seq)
        if now.rewind:
            raise Problem("An earlier rewind was cut short.", "`devloop-tui resume` completes it.")
        usable = catalogue.detect_agents(setup.settings, repository.root)
        runner = Runner(repository, run, setup, _on_offer(now.rules.chains, usable), held.pop_all())
    runner.send(RewindRequested(seq, takes_over=True))
    return runner


def _stored(cwd: Path, run_id: str | None) -> tuple[Repository, StoredRun, Setup]:
    repository = Repository.find(cwd)
    run = Runs(repository.common_dir).find(run_id)
    run.state()  # The journal's format is checked first, since it is that of the setup too.
    setup = Setup.of(run)
    if setup.git_dir != _place(repository):
        raise Problem(
            f"Run {run.id} belongs to another work tree.",
            "Resume it there; `git worktree list` shows them.",
        )
    return repository, run, setup
