"""The shell tool."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from pydantic import Field

from devloop_core.assistant.tools.tool import MOST_OUTPUT, ToolFailure
from devloop_core.processes.access import Confine
from devloop_core.processes.supervision import Launch, supervise

_MOST_BYTES = MOST_OUTPUT - 200  # Leaves room to say what was cut, and how the command ended.


@dataclass(frozen=True, slots=True)
class Shell:
    root: Path
    env: Mapping[str, str]
    confine: Confine | None

    async def shell(self, command: str, timeout: Annotated[float, Field(le=3600)] = 120) -> str:
        """Run a shell command in the project's folder, with no input. It is stopped after
        `timeout` seconds. Nothing outlives it: neither a cd nor a background process."""
        if timeout <= 0:
            raise ToolFailure("timeout must be above 0.")
        # Models write bash, whatever they are told.
        program = shutil.which("bash", path=self.env.get("PATH")) or "/bin/sh"
        env = {**self.env, "PWD": str(self.root)}
        with TemporaryDirectory(prefix="devloop-shell-") as folder:
            launch = Launch([program, "-c", command], self.root, env, Path(folder, "output"))
            if self.confine:
                launch = self.confine(launch)
            ended = await supervise(launch, seconds=timeout)
            output = _ends_of(launch.output)
        if ended.ended_by == "time":
            ending = f"Timed out after {timeout:g} s."
        elif ended.ended_by:
            ending = "Stopped, because it printed too much."
        elif ended.code:
            ending = f"Exit code {ended.code}."
        else:
            return output
        raise ToolFailure(f"{output}\n[{ending}]".lstrip("\n"))


def _ends_of(output: Path) -> str:
    """The start and the end. The middle is never read, since it may be gigabytes."""
    excess = output.stat().st_size - _MOST_BYTES
    with output.open("rb") as file:
        data = file.read(_MOST_BYTES // 3)
        if excess > 0:
            data += f"\n[… {excess} bytes left out …]\n".encode()
            file.seek(excess, 1)
        data += file.read(_MOST_BYTES)
    return data.decode(errors="replace").rstrip()
