"""Diffs as text, for prompts and the screen."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from devloop_core.workspace.git import Git


def write_diff(git: Git, old: str, new: str, target: Path) -> None:
    """Between two snapshots or commits. It goes straight to the file, whatever its size."""
    options = ("-p", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv")
    git("-c", "core.quotePath=false", "diff-tree", *options, f"--output={target}", old, new)


def diff_text(root: Path, old: str, new: str, limit_bytes: int) -> str:
    """At most the first `limit_bytes` of the diff, and a line that says so if there is more."""
    if old == new:
        return ""
    with TemporaryDirectory() as folder:
        target = Path(folder, "diff")
        write_diff(Git(root), old, new, target)
        with target.open("rb") as file:
            text = file.read(limit_bytes).decode(errors="replace")
            left = os.fstat(file.fileno()).st_size - limit_bytes
    return f"{text}\n… {left} more bytes: git diff {old[:12]} {new[:12]}\n" if left > 0 else text
