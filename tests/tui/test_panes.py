"""What the run screen and the history show, and the keys that only look."""

from tests.support.project import plan, review, say, verdict
from tests.tui.operating import HANG, gate, operating

MARKUP = "[/bold] [red]x[/] [@click=app.quit]y"
HOSTILE = r"\033]52;c;ZXZpbA==\007\033]0;title\007\033[2J\302\2332J10%%\r100%% \377end"


async def test_selecting_a_step_or_attempt_shows_its_evidence(project):
    project.configure(checks=["echo checked $DEVLOOP_ITERATION"])
    partial = verdict(
        "partial", "A & B", "<files-changed>x.py</files-changed><next-steps>Go on</next-steps>"
    )
    project.script(
        planner=plan("First", "Second"),
        developer=[*["echo said $TURN; echo line $TURN >> work.txt"] * 2, f"echo busy; {HANG}"],
        analyst=[verdict("perhaps"), partial, verdict()],
    )
    async with operating(project, size=(140, 40)) as operator:
        await operator.sees("busy", "LIVE", "✔ 1 First", "● 2 Second", "○ Review", "step 2/2")
        await operator.sees(project.git("rev-parse", "--short=7", "HEAD"))
        await operator.press("shift+tab", "k")
        await operator.sees("REVIEW", "said 2", "completed", "partial")
        await operator.click("1 one")
        await operator.sees(
            "said 1",
            "✔ valid · partial · 1 repair · try 2",
            "claimed 1, changed 1 · not claimed: work.txt · unchanged: x.py",
            "Next    Go on",
            "Kept a bare &",
            "<status>perhaps</status>",
        )
        await operator.press("d")
        await operator.sees("+line 1")
        assert "+line 2" not in operator.text()
        await operator.press("right", "right")
        await operator.sees("developer · one · prompt")
        await operator.press("]")
        await operator.sees("checked 1")
        await operator.click("Plan ─")
        await operator.sees("Task ─")
        await operator.press("escape", "d", "d")
        await operator.sees("LIVE", "busy")


async def test_a_continuation_shows_the_verdict_that_led_to_it(project):
    project.script(developer=["echo a > a", HANG], analyst=verdict("partial", "Half of it."))
    async with operating(project) as operator:
        await operator.sees("attempt 2/3", "running…", "Half of it.", "of attempt 1")


async def test_checks_are_shown_while_they_run(project):
    waiting = gate("go").replace("$PLAY", str(project.play))
    project.configure(checks=[f"echo early; {waiting}", f"echo $((40 + 2)); {HANG}"])
    async with operating(project) as operator:
        await operator.sees("running the checks")
        await operator.press("left", "left")
        await operator.sees("│ early")
        (project.play / "go").touch()
        await operator.sees("│ 42")


async def test_a_finished_run_shows_the_review_and_the_whole_diff(project):
    project.script(planner=plan("First", "Second"), reviewer=review(("minor", "A poor name.")))
    async with operating(project) as operator:
        await operator.sees("DONE", "Minor   A poor name.", "1 minor finding")
        await operator.press("d")
        await operator.sees("work.txt ─", "+turn 1", "+turn 2")
        await operator.press("?")
        await operator.sees("Abort the call now")
        await operator.press("G")
        await operator.sees("Page down")
        await operator.press("escape")
        await operator.loses_sight_of("Page down")


async def test_the_history_follows_the_run_and_is_searched(project):
    project.script(developer=f"echo busy; {gate('go')}; echo a > a")
    async with operating(project) as operator:
        await operator.sees("busy")
        await operator.press("h")
        await operator.sees("CallStarted ─", "role          developer")
        (project.play / "go").touch()
        await operator.sees("DONE", "RunFinished ─")
        await operator.press("g")
        await operator.sees("1 RunStarted ─")
        await operator.press("j")
        await operator.sees("2 WorkspacePrepared ─")
        await operator.press("/", *"xmlv")
        await operator.sees(f"1 of {operator.state.seq} events", "status            completed")
        await operator.press("q")
        await operator.sees("No event matches.")
        await operator.press("escape")
        await operator.sees("RunFinished ─")
        await operator.press("escape")
        await operator.sees("Iterations")
        await operator.press("/")
        await operator.sees("Search names")


async def tour(operator):
    """Everything that is drawn on the other tabs and in the history."""
    seen = []
    for key in ("right",) * 5 + ("h", "g"):
        await operator.press(key)
        await operator.loses_sight_of("Reading…")
        seen.append(operator.text())
    return seen


async def test_u1_markup_is_shown_literally(project):
    project.script(
        planner=plan(MARKUP, "Second"),
        developer=[f"mkdir '['; echo '{MARKUP}' > '[/bold]'\n{say(MARKUP)}", HANG],
        analyst=verdict(summary=MARKUP, extra=f"<commit-subject>{MARKUP}</commit-subject>"),
    )
    async with operating(project, MARKUP, size=(140, 40)) as operator:
        await operator.sees("step 2/2", f"RUNNING  {MARKUP}", "1 [/bold] [red]x[/]")
        await operator.click("1 [/bold]")
        await operator.sees(f"│ {MARKUP}", f"Summary {MARKUP}", "changed [/bold]")
        diff, _, _, _, steps, *_ = await tour(operator)
        assert "[/bold] ─" in diff and f"+{MARKUP}" in diff
        assert f"✔ 1 {MARKUP}" in steps
        await operator.press("/", *"tted")
        await operator.sees(f"subject       {MARKUP}")


async def test_u2_no_control_sequence_reaches_the_terminal(project):
    show = f"printf '{HOSTILE}\\n'"
    project.configure(checks=[show], continuations=0)
    project.script(
        developer=f"{show}; {show} >&2; {show} > \"$(printf 'a\\033[2J\\377')\"; sleep 0.3",
        analyst=verdict("partial", "A\x9b2J\u202eB"),
    )
    async with operating(project, "Task\x1b]0;title\x07", size=(140, 40)) as operator:
        await operator.sees("NEEDS YOU", "│ 100% �end", "standard error")
        drawn = "".join([operator.text(), *await tour(operator)])
    assert "+10%␍100% �end" in drawn
    assert {character for character in drawn if not character.isprintable()} == {"\n"}


async def test_at_80_by_24_the_header_drops_fields_and_the_panes_are_whole(project):
    project.script(developer=HANG)
    async with operating(project, "Rewrite the importer " * 3, size=(180, 40)) as operator:
        await operator.sees("one is developing", "attempt 1/3", "devloop/rewrite")
        await operator.pilot.resize_terminal(80, 24)
        await operator.loses_sight_of("devloop/rewrite")
        await operator.sees(
            "RUNNING  Rewrite the",
            "step 1/1",
            "Output Diff Evidence Prompt Checks Plan LIVE ─╮",
            "q Quit",
        )
        assert operator.text().count("╭") == operator.text().count("╯") == 4
        await operator.pilot.resize_terminal(40, 12)
        await operator.sees("RUNNING", "step 1/1", "x Abort", "? Help  q Quit")
