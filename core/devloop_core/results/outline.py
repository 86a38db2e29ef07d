"""Splits a document into its known elements and what lies between them.

An XML parser's recovery mode cannot do this: it drops the `<String>` of `Vec<String>` without a
word. Here the inside of a text element is never markup, so only its end has to be found.
"""

from dataclasses import dataclass, field

from devloop_core.results.documents import CHILDREN, MAX_CHILDREN, elements_of
from devloop_core.results.markup import CDATA, COMMENT, Scanner, Tag, lead, pair_up
from devloop_core.results.remarks import Remarks, Unreadable

_WRAPPERS = {"plan": "steps", "review": "findings"}


@dataclass(slots=True)
class Node:
    """An element. `start` and `end` bound its content; `strays` are the ranges of no child."""

    tag: Tag
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)
    strays: list[tuple[int, int]] = field(default_factory=list)

    def all(self, name: str) -> list["Node"]:
        return [child for child in self.children if child.tag.name == name]


def outline(opening: Tag, closing: Tag, remarks: Remarks) -> Node:
    return _Outliner(opening, closing, remarks).root()


class _Outliner:
    def __init__(self, opening: Tag, closing: Tag, remarks: Remarks) -> None:
        self._remarks = remarks
        self._text = remarks.text
        self._opening = opening
        self._known = elements_of(opening.name)
        self._respelled: set[str] = set()
        self._tags: list[Tag] = []
        scanner = Scanner(self._text, opening.end, closing.start)
        for tag in scanner:
            self._tags.append(tag)
            if tag.name == CDATA:
                scanner.position = tag.end
        self._pairs = pair_up(self._tags)
        self._tags.append(closing)
        self._last = len(self._tags) - 1

    def root(self) -> Node:
        return self._element(self._opening, -1)[0]

    def _element(self, tag: Tag, index: int) -> tuple[Node, int]:
        """The element that `tag` opens, and the index of the tag that closes it."""
        self._note_spelling(tag)
        node = Node(tag, tag.end, tag.end)
        if not tag.closes:
            index = self._fill(node, index) if tag.name in CHILDREN else self._text_end(index)
            node.end = self._tags[index].start
            self._note_spelling(self._tags[index])
        return node, index

    def _fill(self, node: Node, index: int) -> int:
        name, is_root = node.tag.name, node.tag is self._opening
        position = node.start
        while (index := index + 1) < self._last:
            tag = self._tags[index]
            if tag.start < position:  # inside a comment
                continue
            if tag.name == name and not is_root:
                if tag.opens:
                    raise _unclosed(node.tag)
                break
            if tag.name == COMMENT:
                self._add_stray(node, position, tag.start)
                self._remarks.set_aside.append(self._text[tag.start + 4 : tag.end - 3])
                position = tag.end
            elif tag.opens and tag.name in CHILDREN[name]:
                self._add_stray(node, position, tag.start)
                child, index = self._element(tag, index)
                node.children.append(child)
                position = self._tags[index].end
            elif tag.name == _WRAPPERS.get(name):
                self._add_stray(node, position, tag.start)
                if tag.opens:
                    self._remarks.aside(tag.start, "a wrapper", self._text[tag.start : tag.end])
                position = tag.end
            elif tag.name in self._known and not tag.opens:
                raise Unreadable(
                    tag.start,
                    f"</{tag.name}> closes nothing. Open it with <{tag.name}>, or, if it is part "
                    "of your text, write its < as &lt;.",
                )
            else:
                # An unknown element goes whole: a <status> inside it is not this document's.
                index = self._pairs.get(index, index)
            if len(node.children) > MAX_CHILDREN:
                raise Unreadable(
                    tag.start, f"<{name}> holds over {MAX_CHILDREN:,} elements. Write fewer."
                )
        if index >= self._last and not is_root:
            raise _unclosed(node.tag)
        self._add_stray(node, position, self._tags[index].start)
        return index

    def _text_end(self, first: int) -> int:
        """The index of the tag that ends a text element, which may mention its own name."""
        opening = self._tags[first]
        inner: list[int] = []
        index = first
        while (index := index + 1) < self._last:
            tag = self._tags[index]
            if tag.name == self._opening.name and tag.opens and self._touches_next(index):
                index = self._pairs.get(index, index)  # a whole quoted document
            elif tag.name != opening.name or (tag.opens and tag.closes):
                continue
            elif tag.opens:
                inner.append(index)
            elif self._text_goes_on(index, quoted=bool(inner) and first in self._pairs):
                del inner[-1:]
            elif any(map(self._is_sibling, inner)):
                break
            else:
                return index
        raise _unclosed(opening)

    def _text_goes_on(self, index: int, quoted: bool) -> bool:
        following = self._tags[index + 1]
        if self._touches_next(index) and following.name in self._known | {COMMENT}:
            return following.name == self._tags[index].name and not following.opens
        if quoted:
            return True
        for later in range(index + 1, self._last):
            if self._tags[later].name in self._known:
                tag = self._tags[later]
                return tag.name == self._tags[index].name and not tag.opens
        return False

    def _is_sibling(self, index: int) -> bool:
        """Whether this is the next element, about to be swallowed for want of a closing tag."""
        tag = self._tags[index]
        previous = self._tags[index - 1]
        return (
            not lead(self._text, tag.start)
            or "severity" in tag.attributes.lower()
            or (previous.name in self._known - {tag.name} and self._touches_next(index - 1))
        )

    def _touches_next(self, index: int) -> bool:
        return not self._text[self._tags[index].end : self._tags[index + 1].start].strip()

    def _add_stray(self, node: Node, start: int, end: int) -> None:
        words = self._text[start:end]
        if words.strip():
            node.strays.append((end - len(words.lstrip()), end))

    def _note_spelling(self, tag: Tag) -> None:
        if tag.spelling != tag.name and tag.spelling not in self._respelled:
            self._respelled.add(tag.spelling)
            self._remarks.repair(tag.start, f"Read <{tag.spelling}> as <{tag.name}>.")


def _unclosed(tag: Tag) -> Unreadable:
    return Unreadable(tag.start, f"<{tag.name}> is never closed. End it with </{tag.name}>.")
