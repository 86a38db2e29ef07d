"""The exact bytes of the operator's uncommitted files, where git converts them.

A snapshot holds such a file with its line ends changed or a filter applied, and checking it out
need not give back what was there. The copies are never git objects: a filter may be encrypting.
"""

import hashlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from devloop_core.workspace.git import Git, names, terminated

_CONVERTING = ("text", "eol", "crlf", "filter", "ident", "working-tree-encoding")
_LARGEST = 5 * 1024 * 1024


class Originals:
    """Entries are "MODE ID" by path, as a snapshot has them."""

    def __init__(self, git: Git, folder: Path) -> None:
        self._git = git
        self._folder = folder / "originals"

    def save(self, entries: Mapping[str, str]) -> None:
        for path in self._converted([path for path in entries if entries[path].startswith("100")]):
            file = self._git.root / path
            if file.is_file() and file.stat().st_size <= _LARGEST:
                self._folder.mkdir(exist_ok=True)
                # Renamed into place, so that a crash leaves no half of a copy.
                draft = shutil.copyfile(file, self._folder / "draft")
                draft.replace(self._copy(path, entries[path]))

    def put_back(self, entries: Mapping[str, str]) -> list[str]:
        """For files that now hold these entries. Gives those that there was a copy of."""
        known = [path for path in entries if self._copy(path, entries[path]).exists()]
        for path in known:
            shutil.copyfile(self._copy(path, entries[path]), self._git.root / path)
        return known

    def _copy(self, path: str, entry: str) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(f"{entry} {path}")).hexdigest()

    def _converted(self, paths: list[str]) -> list[str]:
        if not paths or self._git.ask("config", "core.autocrlf") not in (None, "false"):
            return paths
        found = names(self._git("check-attr", "-z", "--stdin", "--all", stdin=terminated(paths)))
        attributes = zip(found[::3], found[1::3], strict=True)
        return list(dict.fromkeys(path for path, name in attributes if name in _CONVERTING))
