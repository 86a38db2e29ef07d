"""A file's text: exactly as stored, as a model is shown it, and edited so that the rest stays.

Stored text holds each byte that is not UTF-8 as a surrogate, so it is written back unchanged.
"""

import os
import re
import stat
from pathlib import Path

from devloop_core.assistant.tools.tool import ToolFailure

LARGEST_FILE = 20 * 1024 * 1024

_BOM = "\ufeff"
_UNKNOWN = "\ufffd"
_UNDECODED = re.compile("[\udc80-\udcff]")
_SHOWN_AS_UNKNOWN = "[\udc80-\udcff\ufffd]"
_STANDS_FOR = {"\n": r"(?:\r\n|(?<!\r)\n)", _UNKNOWN: _SHOWN_AS_UNKNOWN}


def load(file: Path) -> str:
    # Opening a FIFO would otherwise wait for a writer.
    with open(
        file, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)
    ) as opened:
        if not stat.S_ISREG(os.fstat(opened.fileno()).st_mode):
            raise ToolFailure(f"{file.name} is not a regular file.")
        data = opened.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise ToolFailure(f"{file.name} is over {LARGEST_FILE >> 20} MB. Search it instead.")
    if b"\0" in data[:8000]:
        raise ToolFailure(f"{file.name} is a binary file.")
    return data.decode(errors="surrogateescape")


def store(file: Path, text: str) -> None:
    """All or nothing, so that a full disk cannot leave half a file."""
    mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else None
    if mode is not None and not os.access(file, os.W_OK):
        raise ToolFailure(f"{file.name} is write-protected.")
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{os.urandom(8).hex()}~")
    try:
        with draft.open("xb") as opened:
            if mode is not None:
                draft.chmod(mode)
            opened.write(text.encode(errors="surrogateescape"))
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def shown(stored: str) -> str:
    return _UNDECODED.sub(_UNKNOWN, stored.removeprefix(_BOM).replace("\r\n", "\n"))


def rewritten(stored: str, content: str) -> str:
    """`content`, with the BOM and the usual line end of the text that it replaces."""
    if _usual_line_end(stored) == "\r\n":
        content = content.replace("\r\n", "\n").replace("\n", "\r\n")
    return _BOM + content.removeprefix(_BOM) if stored.startswith(_BOM) else content


def edited(stored: str, old: str, new: str, everywhere: bool) -> tuple[str, int]:
    """The text with `old` replaced, and how often it was. Both are as the model is shown text."""
    old, new = shown(old), shown(new)
    if not old:
        raise ToolFailure("old is empty. To make a file, use write_file.")
    if old == new:
        raise ToolFailure("old and new are the same.")
    pattern = re.compile("".join(_STANDS_FOR.get(c) or re.escape(c) for c in old))
    first = pattern.search(stored)
    if first is None:
        raise ToolFailure("old is not in the file. Read it again, and copy the text exactly.")
    if not everywhere and pattern.search(stored, first.start() + 1):
        raise ToolFailure("old is in the file more than once. Add lines around it, or set all.")
    line_end = _usual_line_end(stored)
    return pattern.subn(lambda found: _in_place_of(found[0], new, line_end), stored)


def _usual_line_end(stored: str) -> str:
    return "\r\n" if stored.count("\r\n") * 2 > stored.count("\n") else "\n"


def _in_place_of(found: str, new: str, line_end: str) -> str:
    """`new`, with what the model could not see of `found` put back."""
    *lines, last = new.split("\n")
    ended = re.findall(r"^(.*?)(\r?\n)", found, flags=re.MULTILINE)
    if len(ended) == len(lines):
        ends = [end for _, end in ended]
    else:
        known = {shown(line): end for line, end in ended}
        ends = [known.get(line, line_end) for line in lines]
    new = "".join(line + end for line, end in zip(lines, ends, strict=True)) + last

    if _UNKNOWN not in new or not _UNDECODED.search(found):
        return new
    originals = re.findall(_SHOWN_AS_UNKNOWN, found)
    if len(originals) != new.count(_UNKNOWN):
        raise ToolFailure(f"Each {_UNKNOWN} is a byte that is not UTF-8. Keep them all, or none.")
    remaining = iter(originals)
    return re.sub(_UNKNOWN, lambda _: next(remaining), new)
