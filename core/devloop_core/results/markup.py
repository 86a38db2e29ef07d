"""Finds whatever looks like a tag, in text that need not be XML.

Every repetition here is possessive and stops at the next `<`, so scanning takes linear time.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from devloop_core.results.documents import MAX_DEPTH, MAX_TAGS
from devloop_core.results.remarks import Unreadable

COMMENT, CDATA = "<!--", "<![CDATA["
FLAGS = re.ASCII | re.IGNORECASE
_CLOSERS = {COMMENT: "-->", CDATA: "]]>"}
_ATTRIBUTES = r"""(?:\s(?:"[^<"]*+"|'[^<']*+'|[^<>/]|/(?!>))*+)?+"""


@dataclass(frozen=True, slots=True)
class Tag:
    """A tag, or a whole comment or CDATA section, whose `name` is then its opening marker."""

    name: str
    start: int
    end: int
    spelling: str = ""
    attributes: str = ""
    opens: bool = False
    closes: bool = False


def spellings(*names: str) -> str:
    """A pattern for every way of writing these names that the reader accepts."""
    choices = "|".join(name.replace("-", "[-_]") for name in sorted(names))
    return rf"(?:ralph[-_])?(?:{choices})(?![\w.:-])"


def canonical(spelling: str) -> str:
    return spelling.lower().replace("_", "-").removeprefix("ralph-")


class Scanner:
    """Yields the tags from `position` on. A caller may move `position` forward to skip some."""

    def __init__(self, text: str, start: int, end: int, names: str = r"[a-z_][\w.:-]*+") -> None:
        self.position = start
        self._text = text
        self._end = end
        self._pattern = re.compile(
            rf"<(?:!--|(?-i:!\[CDATA\[)|(/?)({names})({_ATTRIBUTES})(/?)>)", FLAGS
        )
        self._closer_at = dict.fromkeys(_CLOSERS, -1)

    def __iter__(self) -> Iterator[Tag]:
        count = 0
        while match := self._pattern.search(self._text, self.position, self._end):
            start, self.position = match.span()
            if (count := count + 1) > MAX_TAGS:
                raise Unreadable(start, f"There are over {MAX_TAGS:,} tags. Quote less markup.")
            slash, spelling, attributes, empty = match.groups()
            if spelling is None:
                if self._text[start - 1 : start] != "`" and (end := self._section_end(match[0])):
                    yield Tag(match[0], start, end)
            elif not self._in_backticks(start):
                name, closes = canonical(spelling), bool(slash or empty)
                yield Tag(name, start, self.position, spelling, attributes, not slash, closes)

    def _in_backticks(self, start: int) -> bool:
        return self._text[start - 1 : start] == "`" == self._text[self.position : self.position + 1]

    def _section_end(self, opener: str) -> int | None:
        # Remembered, or each of many unclosed openers would search the whole rest of the text.
        closer = _CLOSERS[opener]
        if self._closer_at[opener] < self.position:
            found = self._text.find(closer, self.position, self._end)
            self._closer_at[opener] = self._end if found < 0 else found
        at = self._closer_at[opener]
        return None if at == self._end else at + len(closer)


def pair_up(tags: list[Tag]) -> dict[int, int]:
    """Map the index of each opening tag to that of its closing tag, where it has one."""
    pairs: dict[int, int] = {}
    waiting: defaultdict[str, list[int]] = defaultdict(list)
    for index, tag in enumerate(tags):
        if tag.opens and tag.closes:
            pairs[index] = index
        elif tag.opens:
            waiting[tag.name].append(index)
        elif tag.closes and waiting[tag.name]:
            pairs[waiting[tag.name].pop()] = index

    # Only pairs nest: a hundred mentions of `Vec<String>` are not a hundred levels.
    depth, ends = 1, set(pairs.values())
    for index, tag in enumerate(tags):
        depth += index in pairs
        if depth > MAX_DEPTH:
            raise Unreadable(
                tag.start, f"Elements are nested over {MAX_DEPTH} deep. Write plain text instead."
            )
        depth -= index in ends
    return pairs


def lead(text: str, at: int) -> str:
    """What comes shortly before this offset on its line, without the spaces around it."""
    return text[max(0, at - 200) : at].rpartition("\n")[2].strip(" \t\r\ufeff")
