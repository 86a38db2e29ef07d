"""From an agent's text to a value, or to the reasons why there is none."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar, cast

from devloop_core.errors import Problem
from devloop_core.loop.values import DevelopmentStatus, Finding, Remark, Step
from devloop_core.results.characters import note_characters
from devloop_core.results.documents import MAX_SIZE, Document
from devloop_core.results.locate import Span, locate
from devloop_core.results.outline import outline
from devloop_core.results.remarks import Remarks, Unreadable
from devloop_core.results.repair import Element, repair
from devloop_core.results.validate import validate

T = TypeVar("T")

_PROLOGUE = re.compile(r"\ufeff?\s*+(?:<\?xml[^<>]*+>\s*+)?")
_SPACE = re.compile(r"\s*+")
# What a tag looks like when UTF-16 has been decoded as UTF-8, in either byte order.
_UTF_16 = re.compile(r"<\x00[A-Za-z?]\x00[A-Za-z]\x00")


@dataclass(frozen=True, slots=True)
class DevelopmentResult:
    """`files_changed` is None where the agent gave no list, and empty where its list was."""

    status: DevelopmentStatus
    summary: str
    files_changed: tuple[str, ...] | None = None
    next_steps: str | None = None
    commit_subject: str | None = None
    no_change_needed: bool = False
    checks_deferred: bool = False


@dataclass(frozen=True)
class Reading(Generic[T]):
    """There is either a `value` or at least one error.

    `found` is False only where there is no document at all. `xml` is the clean document if it is
    valid, and otherwise the document as the agent wrote it.
    """

    value: T | None
    found: bool
    xml: str
    repairs: tuple[Remark, ...] = ()
    errors: tuple[Remark, ...] = ()

    @property
    def valid(self) -> bool:
        return self.value is not None


def read_development_result(text: str) -> Reading[DevelopmentResult]:
    return _read(text, "development-result", _development_result)


def read_plan(text: str) -> Reading[tuple[Step, ...]]:
    return _read(text, "plan", _steps)


def read_review(text: str) -> Reading[tuple[Finding, ...]]:
    """An empty tuple means that the reviewer said, explicitly, that there are no findings."""
    return _read(text, "review", _findings)


def load(path: Path) -> str:
    """The text of a result file. Raises `Problem` if it cannot be read or is over the limit."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SIZE + 1)
    except OSError as error:
        raise Problem(
            f"Cannot read {path}: {error.strerror}.", "Name a readable file that holds the result."
        ) from error
    if len(content) > MAX_SIZE:
        raise Problem(
            f"{path} is over the limit of {MAX_SIZE // 1_000_000} MB for a result.",
            "Keep only the XML document in it, without logs or diffs.",
        )
    return content.decode("utf-8-sig", errors="replace")


def _read(text: str, document: Document, convert: Callable[[Element], T]) -> Reading[T]:
    remarks = Remarks(text)
    raw = ""
    try:
        if (span := locate(text, document)) is None:
            return _absent(text, document)
        raw = text[span.opening.start : span.closing.end if span.closing else None]
        root = _repaired(span, remarks)
        clean = validate(root, remarks)
        if not remarks.errors():
            return Reading(convert(root), True, clean, remarks.repairs())
    except Unreadable as fault:
        remarks.error(fault.at, fault.message)
    # A lone surrogate could be neither archived nor shown.
    raw = raw.encode(errors="replace").decode()
    return Reading(None, True, raw, remarks.repairs(), remarks.errors())


def _absent(text: str, document: Document) -> Reading[T]:
    if _UTF_16.search(text):
        error = Remark("The text is encoded as UTF-16. Write it as UTF-8.", 1)
        return Reading(None, True, "", errors=(error,))
    error = Remark(f"There is no `<{document}>` document. End your answer with one.")
    return Reading(None, False, "", errors=(error,))


def _repaired(span: Span, remarks: Remarks) -> Element:
    opening, closing, text = span.opening, span.closing, remarks.text
    if (closing.end if closing else len(text)) - opening.start > MAX_SIZE:
        raise Unreadable(
            opening.start,
            f"The document is over {MAX_SIZE:,} characters. Leave out logs and diffs.",
        )
    if closing is None:
        raise Unreadable(
            len(text.rstrip()) - 1,
            f"The document is cut off before `</{opening.name}>`. Write all of it again, "
            "more briefly if need be.",
        )
    if text.startswith("\ufeff"):
        remarks.repair(0, "Removed a byte order mark.")
    if (before := _skip(_PROLOGUE, text, 0)) < opening.start:
        remarks.repair(before, "Left out the prose or code fence before the document.")
    if (after := _skip(_SPACE, text, closing.end)) < len(text):
        remarks.repair(after, "Left out the prose or code fence after the document.")
    note_characters(opening.start, closing.end, remarks)
    return repair(outline(opening, closing, remarks), remarks)


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _development_result(root: Element) -> DevelopmentResult:
    files = root.find("files-changed")
    return DevelopmentResult(
        status=cast(DevelopmentStatus, root.find("status")),
        summary=root.find("summary") or "",
        files_changed=None if files is None else tuple(filter(None, files.split("\n"))),
        next_steps=root.find("next-steps"),
        commit_subject=root.find("commit-subject"),
        no_change_needed=root.find("no-change-needed") is not None,
        checks_deferred=root.find("checks-deferred") is not None,
    )


def _steps(root: Element) -> tuple[Step, ...]:
    return tuple(
        Step(step.find("title") or "", step.find("detail") or "") for step in root.children
    )


def _findings(root: Element) -> tuple[Finding, ...]:
    return tuple(
        Finding(
            "minor" if finding.attributes["severity"] == "minor" else "major",
            finding.text,
            finding.attributes.get("file"),
            int(finding.attributes["line"]) if "line" in finding.attributes else None,
        )
        for finding in root.children
        if finding.name == "finding"
    )
