"""The themes on offer, and the one that the operator chose last."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from textual.theme import BUILTIN_THEMES

from devloop_core.config.files import read_text, state_folder
from devloop_core.errors import Problem, disk_faults

DARK = "tokyo-night"
LIGHT = "daylight"
# Muted text is a blend, which is too pale to read unless the ink is darker than Latte's.
DAYLIGHT = replace(BUILTIN_THEMES["catppuccin-latte"], name=LIGHT, foreground="#1e2030")
_ALL = BUILTIN_THEMES | {LIGHT: DAYLIGHT}
# The terminal's own sixteen colours cannot be blended, and muted text and selections are blends.
THEMES = sorted(
    (name for name in _ALL if "ansi" not in name),
    key=lambda name: (name not in (DARK, LIGHT), not _ALL[name].dark, name),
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
