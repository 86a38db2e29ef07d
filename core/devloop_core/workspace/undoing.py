"""Taking the run's changes out of the files while the operator's stay in."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from devloop_core.workspace.git import Git
from devloop_core.workspace.snapshots import Difference, Snapshots

Edits = Mapping[str, Sequence[Difference]]
"""For each path, what the operator did to it, in order."""


def undone(
    git: Git, snapshots: Snapshots, then: str, now: str, paths: Iterable[str], edits: Edits
) -> dict[str, str | None]:
    """What each path must become: as it was `then`, with the operator's edits since.

    None is for a file in which those cannot be told apart from the run's changes.
    """
    since = snapshots.differences(then, now)
    wanted: dict[str, str | None] = {}
    for path in filter(since.__contains__, paths):
        entry: str | None = since[path].old
        for edit in edits.get(path, ()):
            entry = entry and with_edit(git, entry, edit)
        if entry != since[path].new:
            wanted[path] = entry
    return wanted


def with_edit(git: Git, entry: str, edit: Difference) -> str | None:
    """The entry with that edit made to it too, or None if the two conflict."""
    if entry in (edit.old, edit.new):
        return edit.new
    sides = (entry, edit.old, edit.new)
    if not all(side.startswith("100") for side in sides):  # Only regular files have lines.
        return None
    with TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("then", "before", "after")]
        for file, side in zip(files, sides, strict=True):
            file.write_bytes(git.blob(side.split()[1]))
        if git.ask("merge-file", "--quiet", *map(str, files)) is None:
            return None
        return f"{edit.new.split()[0]} {git('hash-object', '-w', '--no-filters', str(files[0]))}"


def loses_lines(git: Git, edit: Difference, entry: str) -> bool:
    """Whether the entry lacks a line that the edit added."""
    before, after, now = (
        set(git.blob(side.split()[1]).splitlines()) if side.startswith("100") else set()
        for side in (edit.old, edit.new, entry)
    )
    return bool(after - before - now)
