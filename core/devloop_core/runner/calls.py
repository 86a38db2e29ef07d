"""One call to an agent, from its prompt to what it did to the work tree."""

import asyncio
import shutil
import tempfile
import time
from pathlib import Path

from devloop_core.agents.catalogue import make_agent
from devloop_core.agents.protocol import Call, Reply
from devloop_core.errors import Aborted, AgentError, ModelThrottled, NetworkError, StreamError
from devloop_core.journal.runs import StoredRun
from devloop_core.loop import effects as fx
from devloop_core.loop import events as e
from devloop_core.loop.values import Role
from devloop_core.runner import answers
from devloop_core.runner.prompting import Prompter
from devloop_core.runner.setup import Setup
from devloop_core.runner.stopping import unless_stopped
from devloop_core.runner.variables import variables
from devloop_core.runner.watch import FileWatch
from devloop_core.workspace.guard import Guard
from devloop_core.workspace.parts import Workspace
from devloop_core.workspace.tracker import off_branch

_INVOKED: dict[Role, type[e.CallEnded]] = {
    "planner": e.PlannerInvoked,
    "developer": e.AgentInvoked,
    "analyst": e.AnalysisAgentInvoked,
    "reviewer": e.ReviewerInvoked,
}


class Caller:
    def __init__(
        self,
        run: StoredRun,
        setup: Setup,
        workspace: Workspace,
        prompter: Prompter,
        watch: FileWatch,
    ) -> None:
        self._run = run
        self._setup = setup
        self._workspace = workspace
        self._prompter = prompter
        self._watch = watch

    def begin(self, effect: fx.BeginCall) -> e.CallStarted:
        if effect.role != "developer":  # Its prompt is an effect of its own.
            self._prompter.write(effect.role, effect.call, effect.brief)
        self._watch.clear()
        agent = make_agent(effect.agent, self._setup.settings)
        n = effect.brief.iteration
        return e.CallStarted(n, effect.call, effect.role, effect.agent, agent.format)

    async def invoke(self, effect: fx.InvokeAgent, stop: asyncio.Event) -> list[e.Event]:
        started = effect.call
        folder = self._run.call(started.call)
        name = f"{self._setup.token}-{started.call}"
        outbox = Path(tempfile.gettempdir(), f"devloop-{name}")
        guard = self._workspace.guard(folder, name)
        own = variables(started.role, started.iteration, outbox / "result.xml")
        call = Call(
            started.role,
            self._workspace.repository.root,
            folder,
            {**self._workspace.git.env, **guard.env, **own},
            effect.limits.idle_seconds,
            effect.limits.call_seconds,
            self._watch.last_change,
        )
        agent = make_agent(started.agent, self._setup.settings)
        began = time.monotonic()
        if effect.launch:
            outbox.mkdir(mode=0o700)
            guard.before()
            reply = await unless_stopped(agent.run(call), stop) or Reply(error=Aborted())
        else:
            reply = agent.recover(call) or Reply(error=Aborted("The call was interrupted."))
        seconds = time.monotonic() - began
        (folder / answers.MESSAGE_FILE).write_text(reply.text, errors="replace")
        _collect(outbox, folder)
        return [*_ending(effect, reply, seconds, folder), *self._aftermath(effect, guard)]

    def _aftermath(self, effect: fx.InvokeAgent, guard: Guard) -> list[e.Event]:
        tree, tracker = effect.tree, self._workspace.tracker
        writes = effect.call.role == "developer"
        scan = self._workspace.snapshots.scan()
        events: list[e.Event] = []
        undo: dict[str, str] = {}
        if (scan.head, scan.branch) == (tree.head, tree.branch):
            # After a crash the operator may have staged things since, which must stay.
            if writes and effect.launch:
                guard.restore_index()
        elif guard.moved_head(tree):
            undone, undo = guard.put_back(tree, scan)
            events.append(undone)
        elif scan.branch == tree.branch:
            events.append(e.BranchMoved(scan.head))
        else:
            return [off_branch(tree, scan)]
        guard.release()
        if writes:
            return events + tracker.after_agent(tree, scan, undo)
        return events + tracker.after_reader(tree, scan)


def _collect(outbox: Path, folder: Path) -> None:
    written = outbox / "result.xml"
    if written.is_file() and not written.is_symlink():
        shutil.copyfile(written, folder / answers.WRITTEN_FILE)
    shutil.rmtree(outbox, ignore_errors=True)


def _ending(effect: fx.InvokeAgent, reply: Reply, seconds: float, folder: Path) -> list[e.Event]:
    call, error = effect.call, reply.error
    facts = (call.iteration, call.call, call.agent, seconds, reply.usage, reply.conversation)
    # A program that gives a valid result and then crashes on its way out has done its work.
    if error and not (_is_crash(error) and answers.is_valid(folder, call.role)):
        return [
            e.AgentFailed(
                *facts,
                role=call.role,
                error=error.variant,
                message=str(error),
                remedy=error.remedy,
                reason=error.reason if isinstance(error, StreamError) else None,
                retryable=error.is_retryable,
                retry_after=(
                    error.retry_after if isinstance(error, ModelThrottled | NetworkError) else None
                ),
            )
        ]
    events: list[e.Event] = [_INVOKED[call.role](*facts)]
    if reply.timed_out:
        limits = effect.limits
        limit = limits.idle_seconds if reply.timed_out == "idle" else limits.call_seconds
        events.append(
            e.AgentTimedOut(call.iteration, call.role, call.agent, reply.timed_out, limit)
        )
    return events


def _is_crash(error: AgentError) -> bool:
    return isinstance(error, StreamError) and error.reason == "exit"
