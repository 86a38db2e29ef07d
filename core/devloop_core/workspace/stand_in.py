"""A throwaway git directory, which the sandbox shows in place of the real one.

It starts as a copy of the real one's small parts and borrows its objects. So `git mv`, `restore`
and even `commit` work, and all that they write there is dropped afterwards.
"""

import re
import shutil
from pathlib import Path

from devloop_core.workspace.repository import Repository

REAL = "real"
"""Where, within the stand-in, the real directory is shown read-only."""
SHOWN = ("hooks", "modules")
"""Parts that are shown read-only at their usual place, since relative links lead out of them."""

_COPIED = ("HEAD", "index", "config", "config.worktree", "packed-refs", "shallow", "commondir")
_COPIED_FOLDERS = ("refs", "reftable", "info")


def build(repository: Repository, folder: Path) -> None:
    common, own = repository.common_dir, repository.git_dir
    for source in dict.fromkeys((common, own)):
        target = folder / source.relative_to(common)
        target.mkdir(parents=True, exist_ok=True)
        for entry in source.iterdir():
            if entry.name in (*_COPIED, "gitdir") or entry.name.startswith("sharedindex."):
                shutil.copy2(entry, target)
            elif entry.name in _COPIED_FOLDERS:
                _copy_folder(entry, target / entry.name, common / "refs" / "devloop")
    (folder / "objects" / "info").mkdir(parents=True)
    (folder / "objects" / "info" / "alternates").write_text(f"{common / REAL / 'objects'}\n")


def moves(repository: Repository, folder: Path) -> list[str]:
    """The commits that HEAD was moved to in the stand-in, the latest first."""
    log = folder / repository.git_dir.relative_to(repository.common_dir) / "logs" / "HEAD"
    text = log.read_text(errors="replace") if log.is_file() else ""
    return re.findall(r"^[0-9a-f]+ ([0-9a-f]+) ", text, re.MULTILINE)[::-1]


def _copy_folder(source: Path, target: Path, leaving_out: Path) -> None:
    target.mkdir()
    for entry in source.iterdir():
        if entry.is_dir() and entry != leaving_out:
            _copy_folder(entry, target / entry.name, leaving_out)
        elif entry.is_file() and entry.suffix != ".lock":
            shutil.copyfile(entry, target / entry.name)
