"""Lanes on one time axis, each with its time and cost."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content

from devloop_core.loop.state import State
from devloop_core.views.spending import price
from devloop_core.views.text import duration, one_line
from devloop_core.views.timeline import Activity, Group, Lane, Span, Timeline
from devloop_tui.drawing.blocks import Block, Line
from devloop_tui.drawing.ink import ACCENT, GOOD, MUTED, WARNING, dotted, ink, spread

_GROUPS: dict[Group, str] = {"step": "By step", "activity": "By role", "agent": "By agent"}
# Each has a shape of its own, and the lanes by role are the key to them.
_CELLS: dict[Activity, Content] = {
    "planner": ink("◆", "$text-secondary"),
    "developer": ink("■", ACCENT),
    "analyst": ink("●", "$text-accent"),
    "reviewer": ink("▲", "$text-secondary"),
    "checks": ink("═", GOOD),
    "waiting": ink("○", WARNING),
    "git": ink("─", MUTED),
}
_EMPTY = ink("·", "$foreground 15%")


def _figures(time: str, share: str, calls: str, cost: str) -> str:
    return f"{time:>9}{share:>6}{calls:>6}{cost:>10}"


def _columns(width: int) -> tuple[int, int]:
    """The widths of the name and of the lane."""
    room = width - len(_figures("", "", "", "")) - 1
    name = max(1, min(32, room * 2 // 5))
    return name, max(1, room - name)


@dataclass(frozen=True)
class _Axis:
    title: str
    seconds: float

    def rows(self, width: int) -> list[Content]:
        name, lane = _columns(width)
        ends = spread(ink("0:00", MUTED), ink(duration(self.seconds), MUTED), lane)
        title = ink(self.title, "bold").truncate(name, pad=True)
        headings = ink(_figures("Time", "Share", "Calls", "Cost"), MUTED)
        return [Content.assemble(title, " ", ends, headings).truncate(width)]


@dataclass(frozen=True)
class _Row:
    name: Content
    lane: Lane
    whole_seconds: float

    def rows(self, width: int) -> list[Content]:
        name, cells = _columns(width)
        seconds, spent, whole = self.lane.seconds, self.lane.spent, self.whole_seconds or 1
        calls, cost = (str(spent.calls), price(spent)) if spent.calls else ("", "")
        row = Content.assemble(
            self.name.truncate(name, ellipsis=True, pad=True),
            " ",
            *_cells(self.lane.spans, whole / cells, cells),
            _figures(duration(seconds), f"{seconds / whole:.0%}", calls, cost),
        )
        return [row.truncate(width)]


def _cells(spans: Sequence[Span], seconds_each: float, count: int) -> list[Content]:
    """Each shows what took most of its time. Git's many moments show only where they add up."""
    cells: list[dict[Activity, float]] = [defaultdict(float) for _ in range(count)]
    for span in spans:
        start, end = span.start / seconds_each, (span.start + span.seconds) / seconds_each
        for cell in range(int(start), min(count, math.ceil(end))):
            cells[cell][span.activity] += min(end, cell + 1) - max(start, cell)
    return [_cell(shares) for shares in cells]


def _cell(shares: dict[Activity, float]) -> Content:
    shown = [activity for activity, share in shares.items() if activity != "git" or share > 0.25]
    return _CELLS[max(shown, key=shares.__getitem__)] if shown else _EMPTY


def _name(state: State, group: Group, name: str) -> Content:
    if group == "activity":
        cell = next(cell for activity, cell in _CELLS.items() if activity == name)
        return cell + ink(" git and hooks" if name == "git" else f" {name}")
    if group == "agent":
        return ink(one_line(name))
    if not name.isdecimal():
        return ink(name.capitalize())
    step = state.steps[int(name) - 1 : int(name)]
    return ink(f"{name} {one_line(step[0].title) if step else '(rewound)'}")


def timeline_blocks(timeline: Timeline) -> list[Block]:
    if not timeline.spans:
        return []
    whole = timeline.whole
    seconds = whole.seconds
    blocks: list[Block] = [_Row(ink("Whole run", "bold"), whole, seconds)]
    for group, title in _GROUPS.items():
        if lanes := timeline.lanes(group):
            blocks += [Line(), _Axis(title, seconds)]
            for name, lane in lanes.items():
                blocks.append(_Row(_name(timeline.state, group, name), lane, seconds))
    return blocks


def timeline_key(timeline: Timeline) -> Content:
    """Short enough for a border."""
    total = price(timeline.whole.spent)
    signs = {"~": "estimated from list prices", "≥": "some costs are unknown"}
    return dotted(ink(f"{sign} {meaning}") for sign, meaning in signs.items() if sign in total)


def step_bar(state: State, cells: int = 8) -> Content:
    """Full only when every step has landed, and empty only when none has."""
    done, steps = len(state.landed), len(state.steps)
    if not steps:
        return Content()
    cells = min(cells, steps)
    filled = max(done * cells // steps, min(done, 1))
    return ink("■" * filled, GOOD) + ink("□" * (cells - filled), MUTED) + f" {done}/{steps} done"
