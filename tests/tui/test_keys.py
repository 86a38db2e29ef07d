"""Each key that steers a run, against the real runner."""

import asyncio
import os
import signal

import psutil
import pytest

from devloop_core.errors import Problem
from devloop_core.runner.engine import Runner
from devloop_tui.screens.run import RunScreen
from tests.agents.events import result, stream
from tests.support.project import plan, say, verdict
from tests.tui.operating import HANG, gate, operating

BUSY = f'echo $$ > "$PLAY/pid"; echo draft > draft.txt; echo Thinking; {HANG}'
WORK = "echo done > work.txt"


def agent_is_alive(project):
    return psutil.pid_exists(int((project.play / "pid").read_text()))


async def test_x_aborts_and_holds_and_c_continues(project):
    project.script(developer=[BUSY, WORK])
    async with operating(project) as operator:
        await operator.sees("RUNNING", "Thinking", "changing draft.txt", "x Abort")
        assert "c Continue" not in operator.text()
        await operator.press("x")
        await operator.sees("PAUSED", "aborted", "c Continue")
        assert "x Abort" not in operator.text()
        assert not agent_is_alive(project)
        await operator.click("c Continue  r Retry  a Agent  n Note")
        await operator.sees("DONE", "1 commit on devloop/do-the-work.")
        offered = "h History  d Diff  e Evidence  ^p Commands  ? Help  q Quit"
        assert operator.rows()[-1].strip() == offered
        await operator.press("q")
        await operator.sees_exit()
    assert project.committed() == ["draft.txt", "work.txt"]


async def test_r_and_enter_retries_with_the_edits_kept(project):
    project.script(developer=[BUSY, WORK])
    async with operating(project) as operator:
        await operator.sees("Thinking")
        await operator.press("r", "escape", "r", "enter")
        await operator.sees("DONE")
    assert len(project.events("RetryRequested")) == 1
    assert project.committed() == ["draft.txt", "work.txt"]


async def test_r_can_discard_the_edits_with_a_note_and_another_agent(project):
    project.script(developer=[BUSY, WORK])
    async with operating(project) as operator:
        await operator.sees("Thinking")
        await operator.press("r", *"qx7", "down", "right")
        await operator.click("○ two")
        await operator.press("enter")
        await operator.sees("DONE")
    assert project.committed() == ["work.txt"]
    assert "developer two" in project.calls()
    assert "qx7" in project.prompts("developer")[1]


async def test_a_retry_that_the_run_has_overtaken_is_not_sent(project):
    project.script(
        planner=plan("First", "Second"), developer=[f"echo Busy; {gate('go')}; {WORK}", BUSY]
    )
    async with operating(project) as operator:
        await operator.sees("Busy")
        await operator.press("r")
        (project.play / "go").touch()
        await operator.sees("step 2/2", "Retry step 1")
        await operator.press("enter")
        await operator.sees("The run has moved on")
    assert not project.events("RetryRequested")


async def test_a_switches_a_role_from_the_next_call_or_now(project):
    project.script(developer=[BUSY, WORK])
    async with operating(project) as operator:
        await operator.sees("Thinking")
        await operator.press("a", "up", "right", "down", "right", "down", "right", "enter")
        await operator.until(lambda: operator.state.roster.chosen == {"analyst": "two"})
        assert agent_is_alive(project)
        await operator.press("a", "right", "enter")
        await operator.sees("DONE")
    assert [event.now for event in project.events("AgentChosen")] == [False, True]
    assert project.calls()[1:4] == ["developer one", "developer two", "analyst two"]


async def test_p_pauses_after_the_call_and_n_reaches_the_next_prompt(project):
    project.script(developer=[f"echo Thinking; {gate('go')}; {WORK}", "echo more >> work.txt"])
    project.script(analyst=[verdict("partial"), verdict()])
    async with operating(project) as operator:
        await operator.sees("Thinking")
        await operator.press("n", *"qx7", "enter")
        await operator.sees("For the next prompt: qx7")
        await operator.press("p")
        await operator.sees("RUNNING", "Pausing after this call.")
        (project.play / "go").touch()
        await operator.sees("PAUSED")
        assert project.calls()[-1] == "developer one"
        await operator.press("c")
        await operator.sees("DONE")
    assert "qx7" in project.prompts("developer")[1]


async def test_a_spent_budget_says_what_happened_and_c_grants_a_new_one(project):
    project.configure(continuations=0)
    project.script(developer=["true", WORK])
    async with operating(project) as operator:
        await operator.sees("NEEDS YOU", "Step 1 is not done.", "rejected", "Nothing was")
        await operator.press("c")
        await operator.sees("DONE")


async def test_a_wait_counts_down_and_c_tries_now(project):
    project.configure(
        developer=["cl"],
        roles={role: ["one"] for role in ("planner", "analyst", "reviewer")},
        extra=f'[agents.cl]\nkind = "claude"\ncommand = ["{project.play}/agent", "cl"]',
    )
    limit = {"status": "rejected", "resetsAt": 2**32}
    refusal = stream(
        {"type": "rate_limit_event", "rate_limit_info": limit},
        result("Limit reached", is_error=True, api_error_status=429),
    )
    done = say(stream(result("Done.")).decode())
    project.script(developer=[say(refusal.decode()), f"{WORK}\n{done}"])
    async with operating(project) as operator:
        await operator.sees("WAITING", "cl is limited. Next try in 59:5", "c Try now")
        await operator.press("c")
        await operator.sees("DONE")


async def test_a_failing_baseline_is_told_at_once_and_t_tolerates_it(project):
    project.configure(checks=["false"])
    project.script(developer=f"{gate('go')}; {WORK}")
    async with operating(project) as operator:
        await operator.sees("Failing before any change: false.", "t Tolerate")
        await operator.press("t")
        await operator.loses_sight_of("t Tolerate")
        (project.play / "go").touch()
        await operator.sees("Done, unchecked.", "Tolerated, and still")


@pytest.mark.parametrize(("key", "joined"), [("j", True), ("k", False)])
async def test_c_asks_what_becomes_of_edits_made_during_a_hold(project, key, joined):
    project.script(developer=[BUSY, WORK])
    async with operating(project) as operator:
        await operator.sees("Thinking")
        await operator.press("x")
        await operator.sees("PAUSED", "aborted")
        project.write({"README.md": "Mine.\n"})
        await operator.press("c")
        await operator.sees("NEEDS YOU", "README.md", "c Decide")
        await operator.press("c", key)
        await operator.sees("DONE")
    assert ("README.md" in project.committed()) == joined


async def test_c_on_an_overlap_tries_again_or_joins(project):
    project.write({"work.txt": "mine\n"})
    async with operating(project) as operator:
        await operator.sees("NEEDS YOU", "c Decide")
        await operator.press("c", "t")
        await operator.until(lambda: len(project.events("OperatorNeeded")) == 2)
        await operator.press("c", "j")
        await operator.sees("DONE")
    assert project.git("show", "HEAD:work.txt") == "mine\nturn 1"


async def test_q_asks_while_an_agent_runs_and_leaves_the_run_resumable(project):
    project.script(developer=[BUSY, WORK])
    async with operating(project) as operator:
        await operator.sees("Thinking")
        await operator.press("q")
        await operator.sees("Quit?")
        await operator.press("escape")
        await operator.loses_sight_of("Quit?")
        assert agent_is_alive(project)
        await operator.press("q", "y")
        await operator.sees_exit()
    assert operator.state.status == "interrupted"
    assert not agent_is_alive(project)
    assert (await asyncio.to_thread(project.resume)).status == "done"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
async def test_a_signal_ends_the_app_and_the_agent(project, number):
    project.script(developer=BUSY)
    async with operating(project) as operator:
        await operator.sees("Thinking")
        os.kill(os.getpid(), number)
        await operator.sees_exit()
    assert operator.state.status == "interrupted"
    assert not agent_is_alive(project)


async def test_a_fault_in_the_app_ends_the_agent(project, monkeypatch):
    project.script(developer=BUSY)
    monkeypatch.setattr(RunScreen, "action_help", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        async with operating(project) as operator:
            await operator.sees("Thinking")
            await operator.press("?")
    assert operator.state.status == "interrupted"
    assert not agent_is_alive(project)


async def test_a_problem_in_the_runner_ends_the_app_and_is_kept(project, monkeypatch):
    def fail(*_):
        raise Problem("The disk is full.", "Make room.")

    monkeypatch.setattr(Runner, "_record", fail)
    async with operating(project) as operator:
        await operator.sees_exit()
    assert operator.app.problem.cause == "The disk is full."
