"""The second stage: holds a repaired document against its schema, and words the verdict."""

import re
import threading
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from devloop_core.results.characters import without_controls
from devloop_core.results.remarks import Remarks, quote
from devloop_core.results.repair import Element

if TYPE_CHECKING:
    from lxml import etree

# A compiled schema keeps the errors of its last validation, whichever thread made it.
_LOCK = threading.Lock()

_STATUS = "Write <status> with exactly one of: completed, partial, failed."
_SEVERITY = 'Write severity="major" (wrong, unsafe or missing) or severity="minor".'
# These go back into a prompt, so none of them may spell out a whole valid document.
_LACKING = {
    "status": f"The status is missing or empty. {_STATUS}",
    "summary": "The summary is missing or empty. Say in <summary> what was done and what was not.",
    "plan": "The plan has no steps. Write at least one <step> with a <title> in it.",
    "title": "This step's title is missing or empty. Name the step in one line, in <title>.",
    "review": "The review has no verdict. Write a <finding> for each problem, "
    "or <no-findings/> if there is none.",
    "finding": "This finding has no text. Say what is wrong between <finding> and </finding>.",
}


def validate(root: Element, remarks: Remarks) -> str:
    """Add what the schema refuses to the remarks, and return the clean document.

    The tree is built from values and no agent's text is parsed, so there is no way for a DTD, an
    entity or a network request to come into play.
    """
    from lxml import etree

    sources: dict[etree._Element, Element] = {}

    def build(element: Element) -> etree._Element:
        built = etree.Element(element.name, element.attributes)
        built.text = element.text or None
        built.extend([build(child) for child in element.children])
        sources[built] = element
        return built

    tree = build(root).getroottree()
    with _LOCK:
        schema = _schema(root.name)
        faults = [] if schema.validate(tree) else list(schema.error_log)
    if faults:
        by_path = {tree.getpath(built): element for built, element in sources.items()}
        for fault in faults:
            element = by_path.get(fault.path or "", root)
            remarks.error(element.at, _explain(element, fault.message))

    for words in remarks.set_aside:
        # XML allows no two hyphens in a row in a comment.
        comment = re.sub(r"-(?=-)", "- ", without_controls(words).strip())
        tree.getroot().append(etree.Comment(f" {comment} "))
    etree.indent(tree)
    return etree.tostring(tree, encoding="unicode") + "\n"


def _explain(element: Element, fault: str) -> str:
    if element.name == "status" and element.text:
        return f"{quote(element.text)} is not a status. {_STATUS}"
    if fault.startswith("Element 'finding', attribute 'severity'"):
        if severity := element.attributes["severity"]:
            return f"{quote(severity)} is not a severity. {_SEVERITY}"
        return f"This finding has no severity. {_SEVERITY}"
    return _LACKING.get(element.name, f"<{element.name}> is not as in the example. Follow that.")


@cache
def _schema(document: str) -> "etree.XMLSchema":
    from lxml import etree

    source = files("devloop_core.results").joinpath(f"schemas/{document}.xsd").read_bytes()
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    return etree.XMLSchema(etree.fromstring(source, parser))
