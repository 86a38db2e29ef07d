"""Output of any size: tailing, paging and tool calls."""

import tracemalloc
from contextlib import asynccontextmanager

from textual.app import App
from textual.content import Content

from devloop_tui.drawing.feed import Feed, Source
from devloop_tui.widgets.reader import Output
from devloop_tui.widgets.rows import Rows
from tests.agents.events import gets, says, stream, uses
from tests.tui.operating import Operator


@asynccontextmanager
async def showing(widget):
    app = App()
    async with app.run_test(size=(60, 10)) as pilot:
        await app.mount(widget)
        widget.styles.height = "100%"
        widget.focus()
        yield Operator(pilot)


def source(path, data, format="text"):
    path.write_bytes(data)
    return Source(path, Content(path.name), format)


def numbered(start, stop):
    return "".join(f"line {number}.\n" for number in range(start, stop)).encode()


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


async def test_scrolling_up_suspends_the_tail_and_the_end_resumes_it(tmp_path):
    log, output = source(tmp_path / "log", numbered(0, 50)), Output()
    async with showing(output) as operator:
        output.read([log], tail=True, growing=True)
        await operator.sees("line 49.")
        append(log.path, b"half")
        await operator.sees("half")
        append(log.path, b" and whole\n")
        await operator.sees("half and whole")
        await operator.press("pageup", "pageup")
        await operator.sees("line 35.")
        append(log.path, numbered(50, 100_000))
        await operator.press("j")
        await operator.sees("line 35.")
        await operator.press("G")
        await operator.sees("line 99999.")
        await operator.press("g")
        await operator.sees("log ─", "line 0.")
        await operator.pilot.click(offset=(59, 5))
        await operator.until(lambda: operator.rows()[0].startswith("line 55"))


async def test_a_tool_call_is_one_row_until_it_is_opened(tmp_path):
    events = stream(
        uses("1", "Read", file_path="[/bold].py"),
        gets("1", "first\x1b[2J\nsecond"),
        uses("2", "Bash", command="pytest"),
        gets("2", "collected\n1 failed", failed=True),
        says("Hm."),
    )
    output = Output()
    async with showing(output) as operator:
        output.read([source(tmp_path / "out", events, "claude")], tail=True)
        await operator.sees("▸ Read   [/bold].py", "▸ Shell  pytest", "✘ 1 failed")
        assert "collected" not in operator.text()
        await operator.press("enter")
        await operator.sees("▾ Shell", "│ collected")
        await operator.press("enter", "k", "enter")
        await operator.sees("▸ Shell", "│ first ", "│ second")
        await operator.click("▾ Read")
        await operator.loses_sight_of("second")


async def test_u3_a_huge_line_is_folded(tmp_path):
    output = Output()
    async with showing(output) as operator:
        output.read([source(tmp_path / "a", b"x" * 70_000 + b"\n")], tail=True)
        await operator.sees("… 66,000")
        output.read([source(tmp_path / "b", b"x" * 20_000_000 + b"\n")], tail=True)
        await operator.sees("A line of 20.0 MB is folded")


def test_paging_either_way_gives_every_line_once_in_flat_memory(tmp_path):
    feed = Feed([source(tmp_path / name, numbered(0, 5000)) for name in "ab"])
    expected = [None, *(f"line {number}." for number in range(5000))]
    expected = [*expected, "", *expected]
    tracemalloc.start()
    last = feed.seek(1)
    first = last + 1 - len(expected)
    for indices in (range(last, first - 1, -1), range(first, last + 1)):
        for index in indices:
            assert getattr(feed.block(index), "body", None) == expected[index - first]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert feed.block(last + 1) is None
    assert peak < 400_000


async def test_a_list_asks_only_for_the_rows_in_view():
    asked, rows = set(), Rows()

    def draw(index, width):
        asked.add(index)
        return Content(f"row {index}.")

    async with showing(rows) as operator:
        rows.show(100_000, 0, draw)
        await operator.press("down", "j", "k")
        await operator.sees("▌row 1.")
        await operator.press("G", "up")
        await operator.sees("▌row 99998.")
        await operator.click("row 99993.")
        await operator.sees("▌row 99993.")
    assert len(asked) == 20
