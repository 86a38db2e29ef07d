"""The first stage: puts an outlined document into the schema's shape, where that takes no guess.

Whatever is missing or unknown is passed on as it is, for the second stage to refuse.
"""

import re
from dataclasses import dataclass, field

from devloop_core.results import fields
from devloop_core.results.characters import text_between
from devloop_core.results.documents import CHILDREN
from devloop_core.results.markup import FLAGS, spellings
from devloop_core.results.outline import Node
from devloop_core.results.remarks import Remarks, quote

_LINE_NUMBER = re.compile(r"(?:line |l)?0*+([1-9][0-9]{0,8}+)(?![0-9])", FLAGS)
# Setting these aside would shorten a plan or pass a review.
_LOST_ITEM = {
    "plan": re.compile(rf"</{spellings('step', 'detail')}", FLAGS),
    "review": re.compile(rf"</{spellings('finding', 'severity')}|\bseverity\s*+=", FLAGS),
}


@dataclass(slots=True)
class Element:
    """A repaired element. `at` is where it stood in the agent's text, or its parent if absent."""

    name: str
    at: int
    text: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element"] = field(default_factory=list)

    def find(self, name: str) -> str | None:
        return next((child.text for child in self.children if child.name == name), None)


def repair(root: Node, remarks: Remarks) -> Element:
    name = root.tag.name
    for start, end in root.strays:
        if name in _LOST_ITEM and (lost := _LOST_ITEM[name].search(remarks.text, start, end)):
            item = CHILDREN[name][0]
            remarks.error(
                lost.start(),
                f"This looks like a {item}, but is not a <{item}> directly inside the {name}. "
                f"Write each one as its own <{item}>, with no other element around it.",
            )
        else:
            remarks.aside(start, _stray_kind(start, remarks), remarks.text[start:end].rstrip())
    build = {"development-result": _development_result, "plan": _plan, "review": _review}[name]
    return Element(name, root.tag.start, children=build(root, remarks))


def _development_result(root: Node, remarks: Remarks) -> list[Element]:
    _note_order(root, remarks)
    elements = [_status(root, remarks), _merged(root, "summary", remarks)]
    if nodes := root.all("files-changed"):
        elements.append(files := _merged(root, "files-changed", remarks))
        files.text = fields.file_list(files.text, nodes[0], remarks)
    if (next_steps := _merged(root, "next-steps", remarks)).text:
        elements.append(next_steps)
    if (subject := _merged(root, "commit-subject", remarks)).text:
        subject.text = fields.one_line(subject.text, root.all("commit-subject")[0], remarks)
        elements.append(subject)
    for name in ("no-change-needed", "checks-deferred"):
        if fields.flag(root, name, remarks):
            elements.append(Element(name, root.tag.start))
    return elements


def _status(root: Node, remarks: Remarks) -> Element:
    claims = []
    if word := fields.attributes(root, ("status",), remarks).get("status"):
        remarks.repair(root.tag.start, "Read the attribute status as <status>.")
        claims.append((root.tag.start, word))
    for node in root.all("status"):
        fields.attributes(node, (), remarks)
        claims.append((node.tag.start, fields.keyword(node, remarks)))
    statuses = [
        Element("status", at, fields.choice(word, fields.STATUSES, at, remarks))
        for at, word in claims
    ]
    first, *others = statuses or [Element("status", root.tag.start)]
    for other in others:
        if other.text == first.text:
            remarks.repair(other.at, "Removed a repeat of the same status.")
        else:
            remarks.error(
                other.at,
                f"The status is given as both {quote(first.text)} and {quote(other.text)}. "
                "Write exactly one <status>.",
            )
    return first


def _plan(root: Node, remarks: Remarks) -> list[Element]:
    fields.attributes(root, (), remarks)
    return [_step(node, remarks) for node in root.children]


def _step(node: Node, remarks: Remarks) -> Element:
    fields.attributes(node, (), remarks)
    _note_order(node, remarks)
    title, detail = _merged(node, "title", remarks), _merged(node, "detail", remarks)
    if titles := node.all("title"):
        title.text = fields.one_line(title.text, titles[0], remarks)
    if len(titles) > 1:
        remarks.error(titles[1].tag.start, "This step has two titles. Give each its own <step>.")
    # A <description> or a loose sentence is meant for the developer, who reads only the detail.
    parts = [detail.text]
    for start, end in node.strays:
        remarks.repair(start, f"Added {_stray_kind(start, remarks)} to the step's detail.")
        parts.append(text_between(start, end, remarks))
    detail.text = "\n\n".join(filter(None, parts))
    return Element("step", node.tag.start, children=[title, detail] if detail.text else [title])


def _review(root: Node, remarks: Remarks) -> list[Element]:
    fields.attributes(root, (), remarks)
    findings = [_finding(node, remarks) for node in root.all("finding")]
    if not fields.flag(root, "no-findings", remarks):
        return findings
    at = root.all("no-findings")[0].tag.start
    if findings:
        remarks.error(at, "The review has both findings and <no-findings/>. Keep one or the other.")
    return findings or [Element("no-findings", at)]


def _finding(node: Node, remarks: Remarks) -> Element:
    at = node.tag.start
    given = fields.attributes(node, ("file", "line", "severity"), remarks)
    kept = {}
    if file := given.get("file"):
        kept["file"] = file
    if line := given.get("line"):
        if number := _LINE_NUMBER.match(line):
            kept["line"] = number[1]
        if line != kept.get("line"):
            remarks.aside(at, "a line that is not one number", f"line={line}")
    kept["severity"] = fields.choice(given.get("severity", ""), fields.SEVERITIES, at, remarks)
    return Element("finding", at, fields.prose(node, remarks), kept)


def _merged(parent: Node, name: str, remarks: Remarks) -> Element:
    """All of the parent's text elements of this name as one, which is empty if there is none."""
    nodes = parent.all(name)
    for node in nodes:
        fields.attributes(node, (), remarks)
    if len(nodes) > 1:
        remarks.repair(nodes[1].tag.start, f"Joined {len(nodes)} <{name}> elements into one.")
    text = "\n\n".join(filter(None, (fields.prose(node, remarks) for node in nodes)))
    return Element(name, (nodes[0] if nodes else parent).tag.start, text)


def _note_order(parent: Node, remarks: Remarks) -> None:
    order = CHILDREN[parent.tag.name]
    for earlier, later in zip(parent.children, parent.children[1:], strict=False):
        if order.index(later.tag.name) < order.index(earlier.tag.name):
            remarks.repair(later.tag.start, "Put the elements in the usual order.")
            return


def _stray_kind(start: int, remarks: Remarks) -> str:
    return "an unknown element" if remarks.text[start] == "<" else "stray text"
