"""The run screen's keys, in the order of the footer. A tooltip is the key's line in the help."""

from textual.binding import Binding, BindingType

from devloop_core.loop import commands as c

STEERING: list[BindingType] = [
    Binding("x", "abort", "Abort", tooltip="Abort the call now; files stay and the run holds"),
    Binding("c", "continue", "Continue", tooltip="Continue a held run; during a wait, try now"),
    Binding("r", "retry", "Retry", tooltip="Retry the attempt, keeping or discarding its edits"),
    Binding("a", "agent", "Agent", tooltip="Switch the agent of a role"),
    Binding("p", "pause", "Pause", tooltip="Pause after this call"),
    Binding("n", "note", "Note", tooltip="Add a note to the next prompt"),
    Binding("l", "limits", "Change the limits: cost, hours, attempts", show=False),
    Binding("t", "tolerate", "Tolerate the checks that failed before any change", show=False),
]

LOOKING: list[BindingType] = [
    Binding("h", "history(False)", "History", tooltip="History of every event"),
    Binding("slash", "history(True)", "Search the history", show=False),
    Binding("d", "diff", "Diff", tooltip="Diff, and back to the output"),
    Binding("left,left_square_bracket", "turn(-1)", "Previous tab", show=False),
    Binding("right,right_square_bracket", "turn(1)", "Next tab", show=False),
    Binding("tab", "app.focus_next", "Next pane", show=False),
    Binding("escape", "live", "Back to LIVE", show=False),
    Binding("question_mark", "help", "Help", tooltip="This help"),
    Binding("q", "app.quit", "Quit", tooltip="Quit; the run can be resumed"),
]

COMMANDS: dict[str, type[c.Command]] = {
    "abort": c.AbortRequested,
    "continue": c.ContinueRequested,
    "retry": c.RetryRequested,
    "agent": c.AgentChosen,
    "pause": c.PauseRequested,
    "note": c.NoteAdded,
    "limits": c.LimitsChanged,
    "tolerate": c.FailuresTolerated,
}
"""A key works only while the run accepts its action's command."""
