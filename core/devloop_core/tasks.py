"""The task: where its text comes from, its title, and its steps if it is a checklist."""

import os
import re
import textwrap
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from devloop_core.errors import Problem
from devloop_core.loop.values import Step

DEFAULT_FILE = "PROMPT.md"
MAX_TASK_BYTES = 200_000
_TITLE_LENGTH = 60
_SLUG_LENGTH = 40

# Whichever starts first wins, so a comment's marks mean nothing in code, nor a fence in a comment.
_CODE_OR_COMMENT = re.compile(
    r"""
      (?P<fenced> ^[ \t]*+ (?:(?:[-*+]|\d+[.)])[ \t]++)? (?P<fence> `{3,}+(?![^\n]*`) | ~{3,}+ )
        .*? (?: ^[ \t]*+ (?P=fence) [`~]*+ [ \t]*+$ | \Z ) )
    | (?P<code> (?<!`) `++ [^`\n]*+ `++ )
    | ^[ \t]*+ <!-- .*? (?: --> | \Z )
    | <!-- (?:(?!<!--).)*? -->
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[(?P<box>[ xX])\](?:\s+|$))?(?P<label>.*)")
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*?\n---\n", re.DOTALL)
_FILE_NAME = re.compile(r"(?=.*/|.*\.[A-Za-z]\w*$)[\w./~@+-]+")
_UNDECOMPOSED = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"})


@dataclass(frozen=True, slots=True)
class Task:
    """`steps` is empty unless the text is a checklist."""

    text: str
    title: str
    steps: tuple[Step, ...] = ()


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


def parse_task(text: str) -> Task:
    # An argument or a paste has not been through decoding, and can have the same faults as a file.
    text = decode_task(text.encode(errors="surrogatepass"), "the task")
    text = textwrap.dedent(text).rstrip().lstrip("\n")
    lines = _outline(_FRONT_MATTER.sub("", text))
    if not any(line.strip() for line in lines):
        raise Problem(
            "The task is empty.",
            f"Say what should be done: as text, in a file that you name, or in {DEFAULT_FILE}.",
        )
    steps = _steps(lines)
    return Task(text, _title(lines, steps), steps)


def slug(title: str) -> str:
    """A short name that is valid as one component of a branch's name."""
    folded = unicodedata.normalize("NFKD", title).casefold().translate(_UNDECOMPOSED)
    plain = "".join(c for c in folded if not unicodedata.combining(c) and c not in "'’")
    return _cut("-".join(re.findall("[a-z0-9]+", plain)), _SLUG_LENGTH, "-") or "task"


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


def _outline(text: str) -> list[str]:
    """The lines without comments. A fenced block is one line, so nothing in it starts an item."""

    def kept(match: re.Match[str]) -> str:
        return (match["fenced"] or match["code"] or "").replace("\n", "\0")

    return [line.replace("\0", "\n") for line in _CODE_OR_COMMENT.sub(kept, text).split("\n")]


def _steps(lines: list[str]) -> tuple[Step, ...]:
    """Nesting goes by indentation alone. People indent less strictly than CommonMark requires."""
    steps: list[Step] = []
    parents: list[tuple[int, str]] = []
    any_ticked = False
    index = 0
    while index < len(lines):
        line = lines[index]
        index += 1
        depth = _indent(line)
        while line.strip() and parents and parents[-1][0] >= depth:
            parents.pop()
        if not (item := _ITEM.match(line)):
            continue
        if item["box"] != " ":
            # Not a step itself, but what is unticked below it is still to do.
            any_ticked |= item["box"] is not None
            parents.append((depth, item["label"].strip()))
            continue
        start = index
        while index < len(lines) and (not lines[index].strip() or _indent(lines[index]) > depth):
            index += 1
        title, detail = item["label"].strip(), _dedent(lines[start:index])
        if title or detail:
            context = f"Part of: {parents[-1][1]}\n\n" if parents else ""
            steps.append(Step(title or _one_line(detail), (context + detail).rstrip()))
    if any_ticked and not steps:
        raise Problem(
            "Every item of the checklist is ticked, so there is nothing to do.",
            "Untick an item, or add one: - [ ] What should be done",
        )
    return tuple(steps)


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _dedent(lines: list[str]) -> str:
    """Removes the shared margin, whether of tabs or spaces, and keeps the tabs of code past it."""
    margin = min((_indent(line) for line in lines if line.strip()), default=0)

    def trimmed(line: str) -> str:
        cut = column = 0
        while column < margin and line[cut : cut + 1].isspace():
            column += 4 - column % 4 if line[cut] == "\t" else 1
            cut += 1
        return line[cut:].rstrip()

    return "\n".join(map(trimmed, "\n".join(lines).split("\n"))).strip("\n")


def _title(lines: list[str], steps: tuple[Step, ...]) -> str:
    first = next((line for line in lines if any(map(str.isalnum, line))), "")
    if item := _ITEM.match(first):
        first = steps[0].title if item["box"] and steps else item["label"]
    return _one_line(re.sub(r"^#+\s|\s#+$", "", first.strip())) or "Task"


def _one_line(text: str) -> str:
    first = re.sub(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f]", "", text.partition("\n")[0])
    line = " ".join(first.split())
    return line if len(line) <= _TITLE_LENGTH else _cut(line, _TITLE_LENGTH - 1, " ") + "…"


def _cut(text: str, length: int, gap: str) -> str:
    """At most `length` characters, ending with a whole word unless that would lose most of them."""
    if len(text) <= length:
        return text
    end = text.rfind(gap, length // 2, length + 1)
    return text[: end if end > 0 else length]
