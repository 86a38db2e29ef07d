"""The three documents: their elements, their limits and the examples shown in prompts."""

import re
from typing import Literal

Document = Literal["development-result", "plan", "review"]

MAX_SIZE = 4_000_000  # bytes of a file, characters of a document
MAX_DEPTH = 100
MAX_TAGS = 100_000  # markup quoted in text counts too
MAX_CHILDREN = 2_000

# In the schemas' order. An element that is not a key here holds only text.
CHILDREN: dict[str, tuple[str, ...]] = {
    "development-result": (
        "status",
        "summary",
        "files-changed",
        "next-steps",
        "commit-subject",
        "no-change-needed",
        "checks-deferred",
    ),
    "plan": ("step",),
    "step": ("title", "detail"),
    "review": ("finding", "no-findings"),
}

# Each placeholder is in square brackets and on one line. The reader refuses a document that still
# holds one, which is what keeps an echoed prompt from passing.
EXAMPLES: dict[Document, str] = {
    "development-result": """\
<development-result>
  <status>[one word: completed, partial or failed]</status>
  <summary>[what was done and what was not, with the evidence]</summary>
  <files-changed>[optional: the changed paths, one per line]</files-changed>
  <next-steps>[unless completed: what the next attempt must do]</next-steps>
  <commit-subject>[if completed: a one-line imperative commit subject]</commit-subject>
  <!-- Add <no-change-needed/> only if the step was already satisfied without any change. -->
  <!-- Add <checks-deferred/> only if the step is meant to leave checks failing. -->
</development-result>""",
    "plan": """\
<plan>
  <step>
    <title>[one imperative line that names the step]</title>
    <detail>[what to change, where, and how to tell that it is done]</detail>
  </step>
  <!-- One <step> for each step, in order. -->
</plan>""",
    "review": """\
<review>
  <finding file="[path]" line="[number]" severity="[major or minor]">
    [what is wrong, why it matters and how to fix it]
  </finding>
  <!-- One <finding> for each problem; file and line are optional. -->
  <!-- If there is no problem, write <no-findings/> in place of the findings. -->
</review>""",
}

_PLACEHOLDERS = frozenset(re.findall(r"\[[^\]]+\]", "".join(EXAMPLES.values())))


def is_placeholder(text: str) -> bool:
    return " ".join(text.split()) in _PLACEHOLDERS


def elements_of(name: str) -> frozenset[str]:
    """The names of all the elements that belong somewhere inside this one."""
    children = CHILDREN.get(name, ())
    return frozenset(children).union(*map(elements_of, children))
