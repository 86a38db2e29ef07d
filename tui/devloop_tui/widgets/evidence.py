"""The large pane: the Output, Diff, Prompt, Checks and Plan of whatever is selected."""

import asyncio
from collections.abc import Sequence

from textual import events, work
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from devloop_core.errors import Problem
from devloop_core.loop.stages import Stage
from devloop_core.runner.engine import Runner
from devloop_core.views.text import one_line
from devloop_core.workspace.diffs import diff_text
from devloop_tui.drawing import sources
from devloop_tui.drawing.blocks import Block, lines
from devloop_tui.drawing.diff import DiffBlocks
from devloop_tui.drawing.ink import ACCENT, BAD, GOOD, MUTED, WARNING, ink
from devloop_tui.drawing.progress import plan
from devloop_tui.scene import Scene
from devloop_tui.widgets.pager import Pager
from devloop_tui.widgets.reader import Output, Reader

TABS = ("output", "diff", "prompt", "checks", "plan")
DIFF_BYTES = 4_000_000
_TITLE_MARGIN = 3
"""The cells between each corner of the pane and its title."""
_CHECKING = (Stage.BASELINE, Stage.CHECK, Stage.RECHECK)


class Evidence(Container):
    """Only the tab in view is kept up to date."""

    def __init__(self, runner: Runner, scene: Scene) -> None:
        super().__init__(classes="pane")
        self.tab = TABS[0]
        self._runner = runner
        self._scene = scene
        self._compared: tuple[str, str] | None = None
        self._diffing = False

    def compose(self) -> ComposeResult:
        yield Output(id="output")
        yield Pager(id="diff")
        yield Reader(id="prompt")
        yield Reader(id="checks")
        yield Pager(id="plan")

    def on_mount(self) -> None:
        self.query_one("#prompt", Pager).placeholder = "No agent has been called here."
        self.switch(self.tab)

    def switch(self, tab: str) -> None:
        self.tab = tab
        for pager in self.query(Pager):
            pager.display = pager.id == tab
        self.query_one(f"#{tab}").focus()
        self.show(self._scene)

    def show(self, scene: Scene) -> None:
        moved = (scene.place, scene.index) != (self._scene.place, self._scene.index)
        self._scene = scene
        run, pager = self._runner.run, self.query_one(f"#{self.tab}", Pager)
        active = scene.is_live and scene.state.status == "running"
        if isinstance(pager, Output):
            listed = scene.place == "planner" and scene.state.run.steps
            pager.placeholder = (
                "The task is a checklist, so no planner is called." if listed else "No output yet."
            )
            growing = scene.is_live and scene.state.call is not None
            pager.read(sources.outputs(run, scene), tail=True, growing=growing)
        elif isinstance(pager, Reader) and self.tab == "prompt":
            pager.read(sources.prompts(run, scene), tail=False)
        elif isinstance(pager, Reader):
            self._show_checks(pager, active and scene.state.stage in _CHECKING)
        elif self.tab == "plan":
            pager.show(plan(scene.state, scene.place), keep_place=not moved)
        else:
            self._show_diff(pager)
        self._draw_border()

    def _show_checks(self, reader: Reader, running: bool) -> None:
        none = "This run has no checks." if not self._scene.state.rules.checks else ""
        reader.placeholder = none or "The checks have not run here."
        if running:
            logs = sources.running_checks(self._runner.check_logs())
        else:
            logs = sources.finished_checks(self._runner.run, self._scene)
        reader.read(logs, tail=True, growing=running)

    def _show_diff(self, pager: Pager) -> None:
        ends = sources.compared(self._scene)
        developing = self._scene.is_live and self._scene.state.stage is Stage.DEVELOP
        nothing = "Edits show here once the call has ended." if developing else "No changes."
        if ends != self._compared:
            self._compared = ends
            pager.show([])
            if not self._diffing:
                self._diffing = True
                self._read_diffs()
        pager.placeholder = "Reading…" if ends and ends[0] != ends[1] and self._diffing else nothing
        pager.redraw()

    @work
    async def _read_diffs(self) -> None:
        """One at a time, and of those asked for meanwhile only the last."""
        read = None
        blocks: Sequence[Block] = ()
        while (ends := self._compared) != read:
            read = ends
            blocks = await asyncio.to_thread(self._diff, *ends) if ends else ()
        self._diffing = False
        pager = self.query_one("#diff", Pager)
        pager.show(blocks)
        self._show_diff(pager)

    def _diff(self, old: str, new: str) -> Sequence[Block]:
        try:
            return DiffBlocks(diff_text(self._runner.root, old, new, DIFF_BYTES))
        except Problem as problem:
            return lines(str(problem), BAD)

    def tick(self) -> None:
        """No event says that the next check of a round has begun."""
        if self.tab == "checks":
            self.show(self._scene)

    def on_resize(self) -> None:
        self._draw_border()

    def _draw_border(self) -> None:
        scene, room = self._scene, self.outer_size.width - 2 * _TITLE_MARGIN
        tabs = Content().join(
            ink(_label(tab), f"bold reverse {ACCENT}" if tab == self.tab else f"not bold {MUTED}")
            for tab in TABS
        )
        mode = ink("LIVE", f"bold {GOOD}") if scene.is_live else ink("REVIEW", f"bold {WARNING}")
        rule = "─" * max(0, room - tabs.cell_length - mode.cell_length - 1)
        self.border_title = Content.assemble(tabs, rule, " ", mode)
        changing = self._runner.touched_files() if scene.is_live and scene.state.call else ()
        if not scene.is_live:
            self.border_subtitle = ink("esc back to live", MUTED)
        elif changing:
            names = one_line(", ".join(reversed(changing[-10:])), 400)
            self.border_subtitle = ink("changing ", MUTED) + ink(names, "$foreground")
        else:
            self.border_subtitle = None

    def on_click(self, event: events.Click) -> None:
        x, y = event.screen_offset - self.region.offset
        x -= _TITLE_MARGIN
        for tab in TABS if y == 0 else ():
            if 0 <= x < len(_label(tab)):
                self.switch(tab)
            x -= len(_label(tab))


def _label(tab: str) -> str:
    return f" {tab.capitalize()} "
