"""Which paths the file tools may touch."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from devloop_core.assistant.tools.git import ask_git
from devloop_core.assistant.tools.tool import ToolFailure
from devloop_core.secrets import has_secret_name, looks_secret


def resolve_inside(root: Path, path: str) -> Path:
    """Where `path` leads once every link is followed. `root` is resolved already."""
    if "\0" in path:
        raise ToolFailure("A path cannot hold a NUL character.")
    real = Path(os.path.realpath(root / path))
    # At a loop of links realpath gives up, and leaves the links after it unresolved.
    if any(step.is_symlink() for step in (real, *real.parents)):
        raise ToolFailure(f"{path} leads through a loop of symbolic links.")
    if not real.is_relative_to(root):
        raise ToolFailure(f"{path} is outside the work tree. Use a path inside {root}.")
    if any(is_git_folder(part) for part in real.relative_to(root).parts):
        raise ToolFailure(f"{path} is part of .git, which the file tools do not touch.")
    return real


def is_git_folder(name: str) -> bool:
    # On macOS, .GIT opens .git.
    return name.casefold() == ".git"


@dataclass(frozen=True, slots=True)
class Tree:
    root: Path
    env: Mapping[str, str]

    async def admit(self, path: str) -> Path:
        """The real path of something that a model may see and change, or else a ToolFailure."""
        real = resolve_inside(self.root, path)
        is_suspect = real.is_file() and (has_secret_name(Path(path)) or looks_secret(real))
        if is_suspect and not await self._is_tracked(real):
            raise ToolFailure(f"{path} looks like a secret and is not tracked, so it is withheld.")
        return real

    async def _is_tracked(self, file: Path) -> bool:
        arguments = ["ls-files", "--error-unmatch", "--", f":(literal){file.name}"]
        return (await ask_git(arguments, file.parent, self.env)).code == 0
