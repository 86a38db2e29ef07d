"""The key `l`."""

from tests.tui.operating import operating


async def test_a_limit_that_holds_the_run_is_raised_in_the_dialog(project):
    project.configure(run_hours=1e-9)
    async with operating(project, "- [ ] Work") as operator:
        await operator.sees("NEEDS YOU", "l Limits")
        await operator.press("l")
        await operator.sees("continuations", "run_hours", "Apply")
        await operator.press("0", "enter")
        await operator.sees("`run_hours` must be more than zero")
        await operator.press("backspace", "3", "enter")
        await operator.sees("DONE")
    assert [event.changes for event in project.events("LimitsChanged")] == [{"run_hours": 3}]
