"""Diffs: as a file for prompts, and file by file for the screen."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from devloop_core.workspace.git import Git

KEPT_BYTES = 32 * 1024 * 1024
_LINE_OVERHEAD = 100
_FILE = b"diff --git "
_HUNK = re.compile(rb"@@ -(\d+)\S* \+(\d+)")


@dataclass
class FileDiff:
    """`lines` have their sign, and their number in the new file (the old one, if removed).

    The counts are complete even where lines were `left_out` to bound memory.
    """

    path: str
    status: Literal["added", "modified", "deleted", "renamed"] = "modified"
    former_path: str = ""
    mode: str = ""
    binary: bool = False
    added: int = 0
    removed: int = 0
    left_out: int = 0
    lines: list[tuple[int, bytes]] = field(default_factory=list)


def write_diff(git: Git, old: str, new: str, target: Path) -> None:
    """Between two snapshots or commits. It goes straight to the file, whatever its size."""
    options = ("-p", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv")
    git("-c", "core.quotePath=false", "diff-tree", *options, f"--output={target}", old, new)


def read_diff(git: Git, old: str, new: str, kept_bytes: int = KEPT_BYTES) -> list[FileDiff]:
    with TemporaryDirectory() as folder:
        target = Path(folder, "diff")
        write_diff(git, old, new, target)
        with target.open("rb") as patch:
            return _parse(patch, kept_bytes)


def _parse(patch: Iterable[bytes], room: int) -> list[FileDiff]:
    files: list[FileDiff] = []
    in_header, old, new = True, 0, 0
    for line in patch:
        if line.startswith(_FILE):
            # A name may hold spaces, so "a/x b/x" is split in the middle.
            both = line[len(_FILE) : -1]
            files.append(FileDiff(_name(both[len(both) // 2 + 1 :])[2:]))
            in_header = True
            continue
        file, sign, number = files[-1], line[:1], 0
        if sign == b"@" and (hunk := _HUNK.match(line)):
            in_header, old, new = False, int(hunk[1]), int(hunk[2])
        elif in_header:
            _note_header(file, line[:-1])
            continue
        elif sign == b"+":
            number, new, file.added = new, new + 1, file.added + 1
        elif sign == b"-":
            number, old, file.removed = old, old + 1, file.removed + 1
        elif sign != b"\\":
            number, old, new = new, old + 1, new + 1
        cost = len(line) + _LINE_OVERHEAD
        if file.left_out or cost > room:
            file.left_out += 1
        else:
            room -= cost
            file.lines.append((number, line[:-1]))
    return files


def _note_header(file: FileDiff, line: bytes) -> None:
    match line.split(b" ", 2):
        case [b"new", b"file", _]:
            file.status = "added"
        case [b"deleted", b"file", _]:
            file.status = "deleted"
        case [b"new", b"mode", mode]:
            file.mode = mode.decode()
        case [b"rename", b"from", name]:
            file.status, file.former_path = "renamed", _name(name)
        case [b"rename", b"to", name]:
            file.path = _name(name)
        case [b"Binary", b"files", _]:
            file.binary = True


def _name(written: bytes) -> str:
    """Git writes an unusual name as a C string."""
    if len(written) > 1 and written[:1] == written[-1:] == b'"':
        written = codecs.decode(written[1:-1], "unicode_escape").encode("latin-1")
    return written.decode(errors="replace")
