"""The tools that read and change files. Their docstrings are written for the model."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from devloop_core.assistant.clipping import clipped
from devloop_core.assistant.tools import contents
from devloop_core.assistant.tools.tool import MOST_OUTPUT, ToolFailure
from devloop_core.assistant.tools.tree import Tree, is_git_folder

_Count = Annotated[int, Field(ge=1)]

_PAGE = MOST_OUTPUT - 200  # Leaves room to say how to read on.


@dataclass(frozen=True, slots=True)
class Files:
    """Writes are not handed to a thread, where one could land after the run had been aborted."""

    tree: Tree

    async def read_file(self, path: str, offset: _Count = 1, limit: _Count = 2000) -> str:
        """Read a text file, or list a folder ("." is the project's). `offset` is the first line
        to show and `limit` the most lines."""
        real = await self._existing(path)
        lines = await asyncio.to_thread(_entries if real.is_dir() else _lines, real)
        return _page(lines, offset, limit)

    async def write_file(self, path: str, content: str) -> str:
        """Make a text file, with any folders that it needs, or replace all of one."""
        file = await self.tree.admit(path)
        exists = file.exists()
        contents.store(
            file, contents.rewritten(contents.load(file), content) if exists else content
        )
        return f"{'Replaced' if exists else 'Created'} {path}."

    async def edit_file(self, path: str, old: str, new: str, all: bool = False) -> str:
        """Replace `old` with `new` in a file. `old` must match exactly, indentation included, and
        only once, unless `all` is true."""
        file = await self._existing(path)
        text, count = contents.edited(contents.load(file), old, new, everywhere=all)
        contents.store(file, text)
        return f"Edited {path}." if count == 1 else f"Edited {path} in {count} places."

    async def _existing(self, path: str) -> Path:
        real = await self.tree.admit(path)
        if not real.exists():
            raise ToolFailure(f"{path} does not exist. Use read_file on a folder to list it.")
        return real


def _entries(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(
            f"{entry.name}/\n" if entry.is_dir(follow_symlinks=False) else f"{entry.name}\n"
            for entry in entries
            if not is_git_folder(entry.name)
        )


def _lines(file: Path) -> list[str]:
    # Not splitlines, which also breaks at form feeds and so would disagree with search.
    *ended, last = contents.shown(contents.load(file)).split("\n")
    return [f"{line}\n" for line in ended] + ([last] if last else [])


def _page(lines: list[str], offset: int, limit: int) -> str:
    if not lines:
        return "(empty)"
    if offset > len(lines):
        raise ToolFailure(f"offset is past the end: there are {len(lines)} lines.")
    page: list[str] = []
    room = _PAGE
    for line in lines[offset - 1 : offset - 1 + limit]:
        if page and len(line) > room:
            break
        page.append(clipped(line, _PAGE))
        room -= len(line)
    last = offset + len(page) - 1
    if last < len(lines):
        page.append(f"[Lines {offset}-{last} of {len(lines)}. Read on with offset={last + 1}.]")
    return "".join(page)
