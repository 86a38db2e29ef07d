"""Telling which files look like secrets. Untracked ones reach neither a commit nor a model."""

import re
import stat
from fnmatch import translate
from pathlib import Path

_NAMES = (".env", ".env.*", "*.env", ".netrc", ".pypirc", ".pgpass", "*.p12", "*.pfx")
_SECRET = re.compile("|".join(map(translate, _NAMES)))
_SAMPLE = re.compile(r"example|sample|template|\.dist\b")
# A key's body must follow, so that code which merely names the header is no secret.
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+(?:[A-Za-z0-9+/]{40}|[A-Za-z-]+: )"
)
_KEY_WITHIN = 16 * 1024


def has_secret_name(file: Path) -> bool:
    # On macOS, .ENV opens .env.
    name = file.name.lower()
    return bool(_SECRET.match(name)) and not _SAMPLE.search(name)


def looks_secret(file: Path) -> bool:
    """By its name, or by a private key near its start. Raises OSError if it cannot be read."""
    if has_secret_name(file):
        return True
    if not stat.S_ISREG(file.lstat().st_mode):
        return False
    with file.open("rb") as opened:
        return bool(_PRIVATE_KEY.search(opened.read(_KEY_WITHIN)))
