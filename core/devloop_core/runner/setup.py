"""What is fixed when a run starts, beyond the loop's own rules."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from devloop_core.config.settings import Settings
from devloop_core.journal.runs import StoredRun
from devloop_core.processes.access import SandboxKind

_FILE = "setup.json"


class Setup(BaseModel):
    """A resumed run reads this and no configuration file, so nothing an agent edits counts."""

    model_config = ConfigDict(frozen=True)

    git_dir: Path
    """That of the run's work tree, relative to the common one, so a repository can be moved."""
    token: str
    """Marks the run's processes and temporary files."""
    settings: Settings
    templates: dict[str, str]
    sandbox: SandboxKind

    def save(self, run: StoredRun) -> None:
        draft = run.folder / f"{_FILE}.draft"
        draft.write_text(self.model_dump_json(indent=2))
        draft.replace(run.folder / _FILE)

    @staticmethod
    def of(run: StoredRun) -> "Setup":
        return Setup.model_validate_json((run.folder / _FILE).read_bytes())
