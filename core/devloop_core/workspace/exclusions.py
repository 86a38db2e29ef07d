"""Untracked files that stay out of snapshots, and so out of prompts and commits."""

import re
import stat
from collections.abc import Iterable
from fnmatch import translate
from pathlib import Path, PurePosixPath

LARGEST_FILE = 50 * 1024 * 1024

GENERATED_FOLDERS = frozenset(
    {"node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".venv", ".tox"}
)
SCRATCH = ".devloop"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


_LITTER = _any_of("*.pyc", ".DS_Store", ".*.sw[a-p]", ".#*", "*~", "nohup.out")
_SECRET = _any_of(".env", ".env.*", "*.env", ".netrc", ".pypirc", ".pgpass", "*.p12", "*.pfx")
_SAMPLE = re.compile(r"example|sample|template|\.dist\b")
# A key's body must follow, so that code which merely names the header is no secret.
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+(?:[A-Za-z0-9+/]{40}|[A-Za-z-]+: )"
)
_KEY_WITHIN = 16 * 1024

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
        name = PurePosixPath(path).name
        if _SECRET.match(name) and not _SAMPLE.search(name):
            return SECRET
        file = self._root / path
        try:
            status = file.lstat()
            if status.st_size > LARGEST_FILE:
                return f"left out of the commit, because it is over {LARGEST_FILE >> 20} MB"
            if stat.S_ISREG(status.st_mode):
                with file.open("rb") as opened:
                    return SECRET if _PRIVATE_KEY.search(opened.read(_KEY_WITHIN)) else None
        except OSError as error:
            return f"left out of the commit, because it cannot be read ({error.strerror})"
        return None
