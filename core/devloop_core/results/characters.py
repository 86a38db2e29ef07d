"""Turns what an agent wrote between two tags into the text that it meant."""

import re
import textwrap

from devloop_core.results.markup import CDATA, Scanner
from devloop_core.results.remarks import Remarks

_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_REFERENCE = re.compile(r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,7}+)|#x([0-9a-fA-F]{1,6}+));")
_BARE = re.compile(rf"<|(?!{_REFERENCE.pattern})&")
# A colour sequence goes as a whole, or its tail would stay behind as "[31m".
_CONTROL = re.compile(
    r"\x1b\[[0-9;]*+m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"
)


def text_between(start: int, end: int, remarks: Remarks) -> str:
    """The decoded text of this range. Anything that looks like markup stays as it was written."""
    source = remarks.text
    pieces, plain = [], []
    position = start
    scanner = Scanner(source, start, end, names="(?!)")
    for section in scanner:
        if section.name == CDATA:
            plain.append((position, section.start))
            pieces.append(decode(source[position : section.start]))
            pieces.append(without_controls(source[section.start + len(CDATA) : section.end - 3]))
            position = scanner.position = section.end
    plain.append((position, end))
    pieces.append(decode(source[position:end]))

    if bare := next(filter(None, (_BARE.search(source, *span) for span in plain)), None):
        remarks.repair(bare.start(), f"Kept a bare {bare[0]} as text.")
    text = "".join(pieces)
    # Text that starts on a line of its own is indented to suit the document, not its meaning.
    return (textwrap.dedent(text) if text.startswith("\n") else text).strip()


def decode(raw: str) -> str:
    """Resolve XML's own references. Others, such as `&nbsp;` or a DTD's, stay as text."""
    return _REFERENCE.sub(_referent, without_controls(raw))


def without_controls(raw: str) -> str:
    return _CONTROL.sub("", raw.replace("\r\n", "\n").replace("\r", "\n"))


def note_characters(start: int, end: int, remarks: Remarks) -> None:
    """List what `without_controls` does to this range, once for each kind."""
    if (at := remarks.text.find("\r", start, end)) >= 0:
        remarks.repair(at, "Changed CRLF or CR line endings to LF.")
    if control := _CONTROL.search(remarks.text, start, end):
        first = f"U+{ord(control[0][0]):04X}"
        remarks.repair(control.start(), f"Removed control characters, the first being {first}.")


def _referent(match: re.Match[str]) -> str:
    name, decimal, hexadecimal = match.groups()
    if name:
        return _NAMED[name]
    code = int(decimal) if decimal else int(hexadecimal, 16)
    return match[0] if code > 0x10FFFF or _CONTROL.match(chr(code)) else chr(code)
