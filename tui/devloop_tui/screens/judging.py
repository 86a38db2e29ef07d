"""Where the operator's judgement replaces an agent's: on a step, and on a review's findings."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from devloop_core.loop import commands as c
from devloop_core.loop.state import State
from devloop_core.loop.values import listed
from devloop_core.views.sentences import check_outcome
from devloop_core.views.text import one_line, plural
from devloop_tui.drawing.blocks import lines
from devloop_tui.drawing.ink import ACCENT, MUTED, WARNING, ink, marked
from devloop_tui.screens.dialog import Dialog, Question, fit_list
from devloop_tui.widgets.pager import Pager
from devloop_tui.widgets.rows import Rows

_MOST = 3
"""Of each kind of objection, so that the question fits 24 rows."""


def override_question(state: State) -> Question[c.Command]:
    rows = [ink(one_line(state.step.title, 70), "bold"), ink("")]
    if setback := state.attempt.setback or (None if state.attempt.verdict else state.work.context):
        why = setback.reason or setback.summary
        rows.append(marked("bad", one_line(f"The last verdict is {setback.status}: {why}", 190)))
    failing = [result for result in state.checks if not result.passed]
    rows += [
        marked("bad", f"{one_line(result.command, 44)}: {check_outcome(result)}")
        for result in failing[:_MOST]
    ]
    if failing[_MOST:]:
        rows.append(marked("bad", f"{len(failing) - _MOST} more failing"))
    rows += [
        marked("warning", one_line(f"{concern.path}: {concern.detail}", 66))
        for concern in state.work.concerns[:_MOST]
    ]
    paths = [change.path for change in state.tree.changes]
    changed = f"Changed: {listed(paths, _MOST)}" if paths else "Nothing was changed so far."
    rows += [marked("info", one_line(changed, 66)), ink("")]
    stops = "The call is stopped. " if state.call else ""
    effect = "The files are committed as they are, and the step is recorded as not verified."
    rows.append(ink(stops + effect, MUTED))
    accept = "y", "Accept anyway", c.OverrideRequested(state.iteration)
    return Question(f"Override step {state.iteration}?", Content("\n").join(rows), [accept])


class FindingsDialog(Dialog[c.Command]):
    CSS_PATH = "steering.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Go on", key_display="enter", id="findings.submit"),
        Binding("space", "flip", "Fix or dismiss", id="findings.flip"),
        Binding("a", "flip_all", "All or none", id="findings.all"),
    ]

    def __init__(self, state: State) -> None:
        super().__init__("Review findings")
        self._findings = state.review.findings
        self._fix = {n for n, finding in enumerate(self._findings) if finding.severity == "major"}
        self._rows = Rows(classes="pane")

    def contents(self) -> ComposeResult:
        yield self._rows
        yield Pager()
        yield Static(id="effect")

    def on_mount(self) -> None:
        fit_list(self._rows, len(self._findings))
        self._draw()

    @on(Rows.Chosen)
    def _draw(self) -> None:
        self._rows.show(len(self._findings), self._rows.cursor, self._row)
        self.query_one(Pager).show(list(lines(str(self._findings[self._rows.cursor]))))
        effect = "All are dismissed, and the run ends."
        if self._fix:
            rest = len(self._findings) - len(self._fix)
            effect = f"A new step fixes {plural(len(self._fix), 'finding')}; {rest} dismissed."
        self.query_one("#effect", Static).update(ink(effect, MUTED))

    def _row(self, index: int, width: int) -> Content:
        finding, fixed = self._findings[index], index in self._fix
        return Content.assemble(
            ink("● fix      ", ACCENT) if fixed else ink("○ dismiss  ", MUTED),
            ink(finding.severity, WARNING if finding.severity == "major" else MUTED),
            ink(f"  {one_line(str(finding))}", "" if fixed else MUTED),
        )

    def action_flip(self) -> None:
        self._fix ^= {self._rows.cursor}
        self._draw()

    def action_flip_all(self) -> None:
        every = set(range(len(self._findings)))
        self._fix = set() if self._fix == every else every
        self._draw()

    def action_submit(self) -> None:
        self.action_answer(c.FindingsChosen(tuple(sorted(self._fix))))
