"""The themes on offer, and the one that the operator chose last."""

from contextlib import suppress
from pathlib import Path

from textual.theme import BUILTIN_THEMES

from devloop_core.config.files import read_text, state_folder
from devloop_core.errors import Problem, disk_faults

DARK = "tokyo-night"
LIGHT = "catppuccin-latte"
# The terminal's own sixteen colours cannot be blended, and muted text and selections are blends.
THEMES = sorted(
    (name for name in BUILTIN_THEMES if "ansi" not in name),
    key=lambda name: (name not in (DARK, LIGHT), not BUILTIN_THEMES[name].dark, name),
)


def _file() -> Path:
    return state_folder() / "theme"


def remembered() -> str:
    with suppress(Problem):
        if (name := read_text(_file()).strip()) in THEMES:
            return name
    return DARK


def remember(name: str) -> None:
    with disk_faults():
        _file().parent.mkdir(parents=True, exist_ok=True)
        _file().write_text(f"{name}\n")
