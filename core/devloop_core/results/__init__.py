"""The XML documents that agents answer with: find one, repair it, validate it, read it."""

from devloop_core.results.documents import EXAMPLES, Document
from devloop_core.results.locate import defuse
from devloop_core.results.reader import (
    DevelopmentResult,
    Reading,
    load,
    read_development_result,
    read_plan,
    read_review,
)

__all__ = [
    "EXAMPLES",
    "DevelopmentResult",
    "Document",
    "Reading",
    "defuse",
    "load",
    "read_development_result",
    "read_plan",
    "read_review",
]
