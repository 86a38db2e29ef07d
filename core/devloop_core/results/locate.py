"""Picks the answer out of a message that may also hold drafts, quotations and talk of tags."""

import re
from dataclasses import dataclass

from devloop_core.results.documents import Document, elements_of
from devloop_core.results.markup import (
    CDATA,
    COMMENT,
    FLAGS,
    Scanner,
    Tag,
    canonical,
    lead,
    spellings,
)

_THEN_ELEMENT = re.compile(r"\s*+<[a-z!]", FLAGS)
_THEN_NOTHING = re.compile(r"\s*+<?\Z")
_THEN_LINE_END = re.compile(r"[ \t\r`]*+(?:\n|\Z)")
_HALF_A_TAG = re.compile(r"<([a-z_-]++)\s*+\Z", FLAGS)
_REST_OF_CODE = re.compile(r"[^`\n]*+`")


@dataclass(frozen=True, slots=True)
class Span:
    """A document's root tags. One that was cut off has no `closing`."""

    opening: Tag
    closing: Tag | None = None


def defuse(text: str, document: Document) -> str:
    """Make text safe to quote in a prompt: if it is echoed, no such document is found in it."""
    return re.sub(rf"<(?=/?{spellings(document)})", "‹", text, flags=FLAGS)


def locate(text: str, document: Document) -> Span | None:
    """The last document that is not merely quoted, inside another one or in a sentence."""
    span = _Search(text, document).last()
    if span and not span.closing:
        return span
    half = _HALF_A_TAG.match(text, text.rfind("<"))
    if half and document.startswith(canonical(half[1])) and not lead(text, half.start()):
        return Span(Tag(document, *half.span()))
    return span


class _Search:
    def __init__(self, text: str, document: Document) -> None:
        self._text = text
        self._root = spellings(document)
        self._root_tag = re.compile(rf"<(/?){self._root}", FLAGS)
        self._child_end = re.compile(rf"</{spellings(*elements_of(document))}(?!>`)", FLAGS)
        self._scanner = Scanner(text, 0, len(text), self._root)
        self._open: list[Tag] = []
        self._closed_at = 0
        self._complete: Span | None = None
        self._in_sentence: Span | None = None

    def last(self) -> Span | None:
        for tag in self._scanner:
            if tag.name in (COMMENT, CDATA):
                # Outside a document these mean nothing: a diff may well hold half a comment.
                if self._open and (tag.name == CDATA or self._among_tags(tag)):
                    self._scanner.position = tag.end
            elif not tag.opens:
                self._close(tag)
            elif not self._take_inline_code(tag) and self._begins_document(tag):
                self._open.append(tag)
                if tag.closes:
                    self._close(tag)
        if self._open and not self._started_over():
            return Span(self._open[-1])
        return self._complete or self._in_sentence

    def _close(self, tag: Tag) -> None:
        if self._open:
            self._complete = Span(self._open.pop(), tag)
        elif (
            (last := self._complete)
            and last.closing
            and not self._among_tags(last.closing)
            and self._child_end.search(self._text, self._closed_at, tag.start)
        ):
            # The earlier closing tag stood in running text and the document went on: a mention.
            self._complete = Span(last.opening, tag)
        self._closed_at = tag.end

    def _take_inline_code(self, tag: Tag) -> bool:
        """Step over backticks. A document in them counts if it stands alone or is the only one."""
        before = lead(self._text, tag.start)
        if self._text[tag.start - 1 : tag.start] != "`" or before.endswith("```"):
            return False
        if not (code := _REST_OF_CODE.match(self._text, tag.end)):
            return False
        inside = list(Scanner(self._text, tag.end, code.end(), self._root))
        if inside and inside[-1].closes and not self._open:
            self._in_sentence = Span(tag, inside[-1])
            if before == "`" and _THEN_LINE_END.match(self._text, code.end()):
                self._complete = self._in_sentence
        self._scanner.position = code.end()
        return True

    def _begins_document(self, tag: Tag) -> bool:
        text = self._text
        if tag.closes:
            return not self._open and not lead(text, tag.start)
        if _THEN_ELEMENT.match(text, tag.end):
            return True
        if self._open:
            return False
        if not lead(text, tag.start):
            return True
        if text[tag.start - 1].isalnum():  # a type such as List<Plan>
            return False
        following = self._root_tag.search(text, tag.end)
        end = following.start() if following else len(text)
        if _THEN_NOTHING.match(text, tag.end) or self._child_end.search(text, tag.end, end):
            return True
        # "It starts with <plan> and ends with </plan>" is talk. More words are a try at an answer.
        return bool(following and following[1]) and len(text[tag.end : end].split(None, 3)) > 3

    def _started_over(self) -> bool:
        """Whether a whole document inside an unclosed one replaces it, or is quoted by it."""
        last = self._complete
        if last is None or last.closing is None or last.opening.start < self._open[-1].start:
            return False
        if self._child_end.search(self._text, last.closing.end):
            return False
        return bool(_THEN_LINE_END.match(self._text, last.closing.end))

    def _among_tags(self, tag: Tag) -> bool:
        return lead(self._text, tag.start)[-1:] in ("", ">")
