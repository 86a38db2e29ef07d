"""The real agent programs, and environments that keep them to a scripted server on loopback."""

import os
from pathlib import Path

import pytest

INSTALLED = Path(__file__).parents[2] / ".agents" / "node_modules" / ".bin"


def program(name: str) -> Path:
    """The installed program. Without it the test is skipped, or fails where it is required."""
    path = INSTALLED / name
    if path.exists():
        return path
    reason = f"the real {name} program is not installed in .agents/ (.ci/run does that, with npm)"
    if os.environ.get("DEVLOOP_TEST_REQUIRE_PROGRAMS"):
        pytest.fail(reason)
    pytest.skip(reason)


def claude_environment(server_url: str, home: Path) -> dict[str, str]:
    """A whole environment in which `claude` is the real Claude Code and talks only to the URL."""
    return {
        "PATH": os.pathsep.join([str(program("claude").parent), os.environ["PATH"]]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "ANTHROPIC_BASE_URL": server_url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": str(home),
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
