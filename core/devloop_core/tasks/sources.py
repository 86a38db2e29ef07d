"""Where a task's text comes from: an argument, a file or standard input."""

import os
import re
import unicodedata
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from devloop_core.errors import Problem

DEFAULT_FILE = "PROMPT.md"
MAX_TASK_BYTES = 200_000

_FILE_NAME = re.compile(r"(?=.*/|.*\.[A-Za-z]\w*$)[\w./~@+-]+")


def task_text(argument: str | None, cwd: Path, root: Path) -> str:
    """The content of the file that `argument` names, else itself. For None, PROMPT.md or ""."""
    if argument is None:
        defaults = (cwd / DEFAULT_FILE, root / DEFAULT_FILE)
        return next((_read(path) for path in defaults if os.path.lexists(path)), "")
    # Unlike pathlib's, these two functions accept any text: too long, with NULs, "~nobody".
    path = cwd / os.path.expanduser(argument)  # noqa: PTH111
    if argument and os.path.lexists(path):
        return _read(path)
    if _looks_like_file_name(argument):
        raise Problem(
            f"There is no file {argument}.",
            f"{_nearest_file(path)}Name an existing file, or describe the task in a few words.",
        )
    return argument


def decode_task(data: bytes, name: str) -> str:
    """`name` is for messages. Reading MAX_TASK_BYTES + 1 bytes is enough to be refused."""
    if len(data) > MAX_TASK_BYTES:
        raise Problem(
            f"The size of {name} is over the limit of {MAX_TASK_BYTES // 1000} kB.",
            "Move the bulk into a file in the repository, and name that file in the task.",
        )
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Problem(f"Line {line} of {name} is not UTF-8.", "Convert it to UTF-8.") from None
    if "\0" in text:
        raise Problem(
            f"There are NUL bytes in {name}: it is not UTF-8 text.", "Convert it to UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode_task(file.read(MAX_TASK_BYTES + 1), str(path))
    except IsADirectoryError:
        raise Problem(
            f"{path} is a folder, not a task.", "Name a file, or describe the task in a few words."
        ) from None
    except OSError as error:
        raise Problem(
            f"Cannot read {path}: {error.strerror}.", "Check its path and its permissions."
        ) from None


def _looks_like_file_name(argument: str) -> bool:
    # In Chinese or Japanese, a whole sentence about a file has no space in it.
    return (
        len(argument) < 256
        and _FILE_NAME.fullmatch(argument) is not None
        and not any(unicodedata.east_asian_width(c) == "W" for c in argument)
    )


def _nearest_file(path: Path) -> str:
    with suppress(OSError):
        names = {entry.name.lower(): entry.name for entry in path.parent.iterdir()}
        if nearest := get_close_matches(path.name.lower(), names, 1, 0.8):
            return f"Did you mean {names[nearest[0]]}? "
    return ""
