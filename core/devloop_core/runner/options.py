"""What the command line can say about a new run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """Each overrides the configuration files. Empty `agents` or `checks` leave those be."""

    agents: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    config: Path | None = None
    review: bool = True
    branch: bool = True
    sandbox: bool = True
    tolerate_failing: bool = False
    include_changes: bool = False
    isolated: bool = False
    """Leave out the user's own settings and prompts."""
