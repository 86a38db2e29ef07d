"""Asking git a question, under a time limit and without holding up the event loop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from devloop_core.processes.supervision import Launch, supervise

GIT_SECONDS = 30.0
_MOST_GIT_OUTPUT = 4 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class GitAnswer:
    code: int
    output: bytes
    complaint: str
    whole: bool
    """False if git ran out of time, or printed more than is read."""


async def ask_git(arguments: Sequence[str], cwd: Path, env: Mapping[str, str]) -> GitAnswer:
    # Inherited variables could aim git at another repository, or change what a pathspec means.
    env = {k: v for k, v in env.items() if not k.startswith("GIT_") or k.startswith("GIT_CONFIG")}
    # A repository's fsmonitor setting names a command, and reading must run none.
    argv = ["git", "-c", "core.fsmonitor=false", *arguments]
    with TemporaryDirectory(prefix="devloop-git-") as folder:
        output, errors = Path(folder, "output"), Path(folder, "errors")

        def is_plenty() -> bool:
            return output.stat().st_size > _MOST_GIT_OUTPUT

        launch = Launch(argv, cwd, {**env, "LANGUAGE": "en"}, output, errors)
        ended = await supervise(launch, seconds=GIT_SECONDS, finished=is_plenty)
        with output.open("rb") as file:
            return GitAnswer(
                ended.code,
                file.read(_MOST_GIT_OUTPUT),
                errors.read_text(errors="replace").strip(),
                whole=ended.ended_by is None and not is_plenty(),
            )
