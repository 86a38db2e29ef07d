"""What one server accepts, learnt from its refusals: no table of models could stay current."""

import re
from dataclasses import dataclass, field, replace

from devloop_core.assistant.messages import AssistantMessage, Reasoning
from devloop_core.assistant.providers.classification import Kind, kind_of
from devloop_core.assistant.providers.failures import Failure
from devloop_core.assistant.streaming import Request

DEFAULT_MAX_TOKENS = 32_000
_FEWEST_TOKENS = 2000
"""With less room than this for a reply, the conversation should be compacted instead."""

_NAMES_CAP = re.compile(r"max_?(completion_|output_?)?tokens|output tokens must be reduced")
_STATED_CAP = re.compile(
    r"(?:> (?=\d+, which is the max)|at most |less than or equal to |\[1, ?|<= ?)`?(\d{3,7})\b"
)
_OPTIONS = {
    "max_tokens": r"use .?max_completion_tokens",
    "stream_options": r"stream_options",
    "include": r"encrypted content is not supported|reasoning\.encrypted_content",
}


@dataclass(frozen=True, slots=True)
class Terms:
    model: str
    max_tokens: int
    refused: frozenset[str] = frozenset()
    """Optional fields of a request that this server does not take."""
    stale: frozenset[str] = field(default=frozenset(), repr=False)
    """Reasoning that it no longer accepts, as after compaction changed what came before."""

    def accepts(self, reasoning: Reasoning) -> bool:
        return _seal(reasoning) not in self.stale

    def amended(self, failure: Failure, request: Request) -> "Terms | None":
        """Terms to keep from now on, if the failure shows these to be wrong."""
        said = failure.message.lower()
        kind = kind_of(failure)
        if kind is Kind.REASONING and not (seals := _seals(request)) <= self.stale:
            return replace(self, stale=self.stale | seals)
        if kind is not Kind.OTHER:
            return None
        for option, words in _OPTIONS.items():
            if option not in self.refused and re.search(words, said):
                return replace(self, refused=self.refused | {option})
        stated = _STATED_CAP.search(said) if _NAMES_CAP.search(said) else None
        if stated and 0 < int(stated[1]) < self.max_tokens:
            return replace(self, max_tokens=int(stated[1]))
        return None

    def squeezed(self, failure: Failure) -> "Terms | None":
        """Terms for this request only, if a shorter reply might fit the window or the credit."""
        said = failure.message.lower()
        blamed = _NAMES_CAP.search(said) or re.search(rf"\b{self.max_tokens}\b", said)
        curable = kind_of(failure) in (Kind.OVERFLOW, Kind.OTHER) or "can only afford" in said
        if blamed and curable and failure.status and self.max_tokens > _FEWEST_TOKENS:
            return replace(self, max_tokens=max(self.max_tokens // 4, _FEWEST_TOKENS))
        return None


def _seal(reasoning: Reasoning) -> str:
    echo = reasoning.echo
    return str(echo.get("signature") or echo.get("data") or echo.get("encrypted_content") or "")


def _seals(request: Request) -> set[str]:
    replies = (message for message in request.messages if isinstance(message, AssistantMessage))
    parts = (part for reply in replies for part in reply.parts)
    return {_seal(part) for part in parts if isinstance(part, Reasoning)} - {""}
