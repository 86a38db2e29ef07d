"""Telling which files look like secrets. Untracked ones reach neither a commit nor a model."""

import re
import stat
from collections.abc import Iterable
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
_CREDENTIAL = re.compile(rb"(?i)[\w ]*(?:key|token|secret|passw)\w*\s*=\s*\S{8,}.*")


def has_secret_name(file: Path) -> bool:
    # On macOS, .ENV opens .env.
    name = file.name.lower()
    return bool(_SECRET.match(name)) and not _SAMPLE.search(name)


def looks_secret(file: Path) -> bool:
    """By its name, or by a private key near its start. Raises OSError if it cannot be read."""
    return has_secret_name(file) or bool(_PRIVATE_KEY.search(_start(file)))


class KnownSecrets:
    """Recognises these files under another name: whole, or by a line that sets a credential."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        texts = [_start(file) for file in files if looks_secret(file)]
        self._wholes = set(filter(None, texts))
        self._lines = {x for text in texts for x in text.splitlines() if _CREDENTIAL.fullmatch(x)}

    def are_in(self, file: Path) -> bool:
        text = _start(file) if self._wholes else b""
        return text in self._wholes or not self._lines.isdisjoint(text.splitlines())


def _start(file: Path) -> bytes:
    if not stat.S_ISREG(file.lstat().st_mode):
        return b""
    with file.open("rb") as opened:
        return opened.read(_KEY_WITHIN)
