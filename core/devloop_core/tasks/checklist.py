"""Steps as a checklist that the operator edits, and back.

Unlike a task, it is read strictly: a line that is passed over would be an edit that is lost.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from devloop_core.errors import Problem
from devloop_core.loop.values import Step

_GUIDE = """\
<!-- Change, add, move or delete the steps to come. Tick one to skip it. -->
<!-- Indented lines are a step's detail. Save and quit to return. -->

"""
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])(?:\s+\[(?P<box>[ xX]?)\])?(?:\s+(?P<title>.*))?")
_COMMENT = re.compile(r"<!--.*-->")


@dataclass(frozen=True, slots=True)
class Item:
    step: Step
    skipped: bool = False


def write_checklist(items: Sequence[Item]) -> str:
    return _GUIDE + "".join(
        f"- [{'x' if item.skipped else ' '}] {' '.join(item.step.title.split())}\n"
        + (f"{textwrap.indent(item.step.detail, '  ')}\n" if item.step.detail else "")
        for item in items
    )


def read_checklist(text: str) -> list[Item]:
    found: list[tuple[re.Match[str], list[str]]] = []
    for number, line in enumerate(map(str.rstrip, text.split("\n")), 1):
        if found and not line[:1].strip():
            found[-1][1].append(line)
        elif (item := _ITEM.fullmatch(line)) and item["title"]:
            found.append((item, []))
        elif line and not _COMMENT.fullmatch(line):
            raise Problem(
                f"Line {number} is neither a step nor its detail.",
                "Write a step as `- [ ] Title`, and indent its detail.",
            )
    return [
        Item(
            Step(item["title"], textwrap.dedent("\n".join(detail)).strip("\n")),
            skipped=item["box"] in ("x", "X"),
        )
        for item, detail in found
    ]
