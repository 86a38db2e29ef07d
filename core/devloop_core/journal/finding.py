"""The events that fit a filter and hold a text, in themselves or in their call's transcript."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from devloop_core.agents.protocol import ERRORS_FILE, OUTPUT_FILE
from devloop_core.agents.transcript import Entry, ToolCall, ToolResult, Transcript
from devloop_core.journal.runs import StoredRun
from devloop_core.loop.events import CallStarted
from devloop_core.views.sentences import tone

_BEFORE, _AFTER = 30, 200
"""How much of a matching line is kept on each side of the match."""


@dataclass(frozen=True)
class Query:
    """Iteration 0 is planning and review. `errors` keeps what went wrong or needs care."""

    text: str = ""
    iteration: int | None = None
    type: str | None = None
    errors: bool = False


class Finder:
    """Remembers each transcript's answer, so asking again while the run goes on costs little."""

    def __init__(self, run: StoredRun) -> None:
        self._run = run
        self._read: dict[Path, tuple[str, int, str]] = {}
        """For each file: the text sought, how far it was read, and the line that was found."""

    def events(self, query: Query, after: int, until: int) -> list[int]:
        with closing(self._run.journal()) as journal:
            seqs = journal.select(query.iteration, query.type, after, until)
            if query.text:
                seqs = sorted(set(seqs).intersection(journal.search(query.text, after)))
            if query.errors:
                events = map(journal.event, seqs)
                seqs = [x.seq for x in events if x and tone(x) in ("bad", "warning")]
        return seqs

    def lines(self, query: Query, until: int, wanted: Callable[[], bool]) -> dict[int, str]:
        """The first matching line of each call, by its start. It gives up once not `wanted`."""
        if not query.text or query.errors or query.type not in (None, CallStarted.__name__):
            return {}
        with closing(self._run.journal()) as journal:
            seqs = journal.select(query.iteration, CallStarted.__name__, 0, until)
            calls = [x for x in map(journal.event, seqs) if isinstance(x, CallStarted)]
        found = {}
        for call in calls:
            for name, format in ((OUTPUT_FILE, call.format), (ERRORS_FILE, "text")):
                transcript = Transcript(self._run.call(call.call) / name, format)
                if line := self._first(transcript, query.text.lower(), wanted):
                    found[call.seq] = line
                    break
        return found

    def _first(self, transcript: Transcript, text: str, wanted: Callable[[], bool]) -> str:
        sought, offset, line = self._read.get(transcript.path, ("", 0, ""))
        if sought != text:
            offset, line = 0, ""
        while not line and offset < transcript.size() and wanted():
            page = transcript.after(offset)
            if page.end == offset:
                break
            offset = page.end
            parts = (part for entry in page.entries for part in _parts(entry))
            line = next((_around(part, text) for part in parts if text in part.lower()), "")
        self._read[transcript.path] = text, offset, line
        return line


def _parts(entry: Entry) -> Iterator[str]:
    if isinstance(entry, ToolCall):
        yield from (f"{entry.name} {entry.subject}", entry.detail)
    else:
        yield entry.output if isinstance(entry, ToolResult) else entry.text


def _around(part: str, text: str) -> str:
    line = next((line for line in part.split("\n") if text in line.lower()), part)
    at = line.lower().find(text)
    start = max(0, at - _BEFORE)
    return "…" * bool(start) + line[start : at + len(text) + _AFTER]
