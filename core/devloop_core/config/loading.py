"""The settings in effect: the user's file, under the repository's or the one of `--config`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devloop_core.config.document import Document
from devloop_core.config.files import config_folder, read_templates, read_text, user_file
from devloop_core.config.settings import Settings
from devloop_core.config.trust import Untrusted, pending
from devloop_core.errors import Problem

REPOSITORY_FILE = "devloop.toml"


@dataclass(frozen=True, slots=True)
class Loaded:
    """`files` are those in effect, weakest first. The `untrusted` one has had no effect."""

    settings: Settings
    files: tuple[Path, ...]
    templates: dict[str, str]
    untrusted: Untrusted | None


@dataclass(frozen=True, slots=True)
class _Layer:
    """Read once, so that what is compared with the trusted content is also what is used."""

    document: Document
    table: dict[str, Any]
    templates: dict[str, str]


def load(root: Path, explicit: Path | None, isolated: bool = False) -> Loaded:
    """Writes nothing. A broken file is a Problem even if untrusted: nobody need vet it first."""
    user = None if isolated else _user_layer()
    project = _read_layer(explicit) if explicit else _find_layer(root / REPOSITORY_FILE)
    if project and "keys" in project.table and not explicit:
        remedy = f"Move the table to {user_file()}."
        raise project.document.problem(("keys",), "`keys` are each user's own.", remedy)
    untrusted = None
    if project and not explicit:
        untrusted = pending(project.document.path, project.document.text, project.templates)
    layers = [layer for layer in (user, None if untrusted else project) if layer]

    merged: dict[str, Any] = {}
    named_templates: dict[str, str] = {}
    for layer in layers:
        # One level deep, so that an agent is never half of one file and half of another.
        for key, value in layer.table.items():
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
        if "prompts" in layer.table:
            named_templates = layer.templates

    own_folder = config_folder() / "prompts"
    has_own = not isolated and os.path.lexists(own_folder)
    own_templates = read_templates(own_folder) if has_own else {}
    return Loaded(
        settings=Settings.model_validate(merged),
        files=tuple(layer.document.path for layer in layers),
        templates=own_templates | named_templates,
        untrusted=untrusted,
    )


def user_document() -> Document | None:
    return layer.document if (layer := _user_layer()) else None


def _user_layer() -> _Layer | None:
    return _find_layer(user_file())


def _find_layer(path: Path) -> _Layer | None:
    if not os.path.lexists(path):
        return None
    # Unlike a pipe that the operator names, one that is merely found could block for ever.
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a denied link target)
        raise Problem(f"{path} is not a file, or is a broken link.", "Replace or remove it.")
    return _read_layer(path)


def _read_layer(path: Path) -> _Layer:
    document = Document(path, read_text(path))
    table = document.validated()
    if "prompts" not in table:
        return _Layer(document, table, {})
    try:
        folder = path.parent / Path(table["prompts"]).expanduser()
        found = folder.is_dir()
    except (OSError, RuntimeError):
        found = False
    if not found:
        raise document.problem(
            ("prompts",),
            f"`prompts` names {table['prompts']}, which is not a folder.",
            f"Name a folder, relative to {path.absolute().parent}, or remove the line.",
        )
    return _Layer(document, table, read_templates(folder))
