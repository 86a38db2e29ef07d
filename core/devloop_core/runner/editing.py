"""Handing a file to the operator's own editor, on the caller's terminal."""

import os
import shlex
import subprocess
from pathlib import Path

from devloop_core.errors import Problem

_NOT_FOUND = 127


def edit(path: Path) -> Problem | None:
    """Blocks until the editor ends. As for git, the variable may hold arguments."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    code = subprocess.run(["sh", "-c", f"{editor} {shlex.quote(str(path))}"]).returncode
    if code == _NOT_FOUND:
        return Problem(f"The editor `{editor}` was not found.", "Set $VISUAL or $EDITOR.")
    if code:
        return Problem(f"`{editor}` exited with {code}.", "Its text was not taken.")
    return None
