"""The search tool. git does the matching, so a pattern that never ends can be killed."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from devloop_core.assistant.tools.git import GitAnswer, ask_git
from devloop_core.assistant.tools.tool import ToolFailure
from devloop_core.assistant.tools.tree import Tree

_MOST_MATCHES = 100
_LONGEST_LINE = 240
_MATCH = re.compile(rb"([^\0]+)\0(\d+)\0(.*)\n")
_CHOICE = re.compile(r"\{([^{}]*)\}")
# Without the index, untracked files and nested repositories are searched too, and no repository
# is needed. The other options undo settings that would change the output's form.
_GREP = ("grep", "--no-index", "-I", "-n", "-z", "--no-color", "--no-column", "--no-full-name")


@dataclass(frozen=True, slots=True)
class Search:
    tree: Tree

    async def search(self, pattern: str, path: str = ".", glob: str = "") -> str:
        """Find lines that match a regular expression, as path:line:text. `path` is a file or a
        folder, and `glob` picks files in it, such as *.py. Files that git ignores are skipped."""
        place = await self.tree.admit(path)
        if place.is_dir():
            folder, scope = place, ["--exclude-standard", "--", *_pathspecs(glob)]
        elif place.is_file():
            folder, scope = place.parent, ["--", f":(literal){place.name}"]
        else:
            raise ToolFailure(f"{path} is not a file or a folder.")
        answer = await self._grep(["-e", pattern, *scope], folder)
        if answer.whole and answer.code not in (0, 1):
            raise ToolFailure(f"The search failed: {answer.complaint}")
        lines = await self._matches(answer.output, folder)
        if len(lines) > _MOST_MATCHES or not answer.whole:
            lines[_MOST_MATCHES:] = ["[Stopped early. Narrow the pattern, the path or the glob.]"]
        return "\n".join(lines) or "No matches."

    async def _grep(self, arguments: list[str], folder: Path) -> GitAnswer:
        # Models write \d and \b, which need Perl's syntax. Not every git is built with it.
        answer = await ask_git([*_GREP, "-P", *arguments], folder, self.tree.env)
        if "USE_LIBPCRE" in answer.complaint:
            return await ask_git([*_GREP, "-E", *arguments], folder, self.tree.env)
        return answer

    async def _matches(self, output: bytes, folder: Path) -> list[str]:
        lines: list[str] = []
        names: dict[bytes, str | None] = {}
        position = 0
        while len(lines) <= _MOST_MATCHES and (match := _MATCH.match(output, position)):
            position = match.end()
            file, number, line = match.groups()
            if file not in names:
                names[file] = await self._name(folder / os.fsdecode(file))
            if names[file]:
                text = line.decode(errors="replace").removesuffix("\r")
                cut = "…" if len(text) > _LONGEST_LINE else ""
                lines.append(f"{names[file]}:{int(number)}:{text[:_LONGEST_LINE]}{cut}")
        return lines

    async def _name(self, file: Path) -> str | None:
        """None for a withheld file. Even to say that it matched would give its content away."""
        try:
            return str((await self.tree.admit(str(file))).relative_to(self.tree.root))
        except (ToolFailure, OSError):
            return None


def _pathspecs(glob: str) -> list[str]:
    """git has no {a,b}, so the first such choice is spelt out."""
    glob = glob.removeprefix("./")
    if not glob:
        return []
    choice = _CHOICE.search(glob)
    globs = [glob.replace(choice[0], one, 1) for one in choice[1].split(",")] if choice else [glob]
    return [f":(glob)**/{one}" for one in globs]
