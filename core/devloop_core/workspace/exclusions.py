"""Untracked files that stay out of snapshots, and so out of prompts and commits."""

import re
from collections.abc import Iterable
from fnmatch import translate
from pathlib import Path

from devloop_core.secrets import looks_secret

LARGEST_FILE = 50 * 1024 * 1024

GENERATED_FOLDERS = frozenset(
    {"node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".venv", ".tox"}
)
SCRATCH = ".devloop"

_LITTER_NAMES = ("*.pyc", ".DS_Store", ".*.sw[a-p]", ".#*", "*~", "nohup.out")
_LITTER = re.compile("|".join(map(translate, _LITTER_NAMES)))

SECRET = "left out of the commit, because it looks like a secret"


class Exclusions:
    """`fixed` are the paths left out from the start, whatever happens to .gitignore later.

    Those of folders end in a slash.
    """

    def __init__(self, root: Path, fixed: Iterable[str] = ()) -> None:
        self._root = root
        self.fixed = frozenset((*fixed, f"{SCRATCH}/"))

    def covers(self, path: str) -> bool:
        """Whether the path is left out as a matter of course, with no need to say so."""
        *folders, name = path.split("/")
        if path in self.fixed or _LITTER.match(name) or not GENERATED_FOLDERS.isdisjoint(folders):
            return True
        return any("/".join(folders[: n + 1]) + "/" in self.fixed for n in range(len(folders)))

    def objection(self, path: str) -> str | None:
        """Why a new file is left out, in words for the operator."""
        if path.endswith("/"):
            return "left out of the commit, because it is a repository of its own"
        file = self._root / path
        try:
            if looks_secret(file):
                return SECRET
            if file.lstat().st_size > LARGEST_FILE:
                return f"left out of the commit, because it is over {LARGEST_FILE >> 20} MB"
        except OSError as error:
            return f"left out of the commit, because it cannot be read ({error.strerror})"
        return None
