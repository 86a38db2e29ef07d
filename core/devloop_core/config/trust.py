"""Which contents of a repository's `devloop.toml` the operator has agreed to.

Each agreement is an empty file, named by a hash of the repository and the content. Creating one
is atomic and touches no other, so concurrent runs need no lock.
"""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from devloop_core.config.files import state_folder
from devloop_core.errors import Problem


@dataclass(frozen=True, slots=True)
class Untrusted:
    """`text` is all that the operator must see: the file, and the prompt overrides it names."""

    path: Path
    text: str
    digest: str

    @property
    def problem(self) -> Problem:
        return Problem(
            f"{self.path} can run commands, and you have not trusted this content.",
            "Read it, then trust it on the start screen or pass --config devloop.toml.",
        )


def pending(path: Path, text: str, templates: dict[str, str]) -> Untrusted | None:
    """What the operator has yet to agree to, or None if they trust this very content."""
    digest = _hash([text, templates])
    if os.path.lexists(_record(path, digest)):
        return None
    overrides = (f"\n--- prompt override: {name} ---\n{body}" for name, body in templates.items())
    return Untrusted(path, text + "".join(overrides), digest)


def grant(untrusted: Untrusted) -> None:
    """Trust what was shown. If the file has changed since, the new content stays untrusted."""
    record = _record(untrusted.path, untrusted.digest)
    try:
        state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        record.parent.mkdir(mode=0o700, exist_ok=True)
        record.touch(mode=0o600)
    except OSError as error:
        raise Problem(
            f"Cannot record your trust in {record.parent}: {error.strerror}.",
            f"Make that folder writable, or pass --config {untrusted.path.name}.",
        ) from None


def _record(path: Path, digest: str) -> Path:
    # Only the folder is resolved: a link to another repository's file must not inherit its trust.
    return state_folder() / "trusted" / _hash([str(path.parent.resolve()), digest])


def _hash(parts: list[object]) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
