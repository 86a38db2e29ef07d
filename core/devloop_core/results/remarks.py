"""Collects what was repaired and what is wrong, and ties each to its line."""

from devloop_core.loop.values import Remark

_EXCERPT = 120
_MAX_ERRORS = 20  # they go into the next prompt


class Unreadable(Exception):
    """A fault after which the rest of the document cannot be trusted."""

    def __init__(self, at: int, message: str) -> None:
        super().__init__(message)
        self.at = at
        self.message = message


class Remarks:
    """Positions are offsets into `text`, which no stage rewrites, so lines stay true."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.set_aside: list[str] = []
        self._repairs: list[tuple[int, str]] = []
        self._errors: list[tuple[int, str]] = []

    def repair(self, at: int, message: str) -> None:
        self._repairs.append((at, message))

    def error(self, at: int, message: str) -> None:
        self._errors.append((at, message))

    def aside(self, at: int, what: str, words: str) -> None:
        """Keep words that have no place in the format as a comment in the clean document."""
        self.set_aside.append(words)
        self.repair(at, f"Moved {what} into a comment: {quote(words)}.")

    def repairs(self) -> tuple[Remark, ...]:
        return self._placed(self._repairs)

    def errors(self) -> tuple[Remark, ...]:
        errors = self._placed(self._errors)
        if len(errors) <= _MAX_ERRORS:
            return errors
        return (*errors[:_MAX_ERRORS], Remark(f"Errors not listed: {len(errors) - _MAX_ERRORS}."))

    def _placed(self, notes: list[tuple[int, str]]) -> tuple[Remark, ...]:
        remarks = []
        line, counted = 1, 0
        for at, message in sorted(dict.fromkeys(notes), key=lambda note: note[0]):
            line += self.text.count("\n", counted, at)
            counted = at
            remarks.append(Remark(message, line, self._excerpt(at)))
        return tuple(remarks)

    def _excerpt(self, at: int) -> str:
        before = self.text[max(0, at - _EXCERPT - 1) : at].rpartition("\n")[2]
        after = self.text[at : at + _EXCERPT + 1].partition("\n")[0]
        if len(before + after) > _EXCERPT and len(before) > _EXCERPT // 3:
            before = "…" + before[-_EXCERPT // 3 :]
        return _shorten(before + after, _EXCERPT)


def quote(words: str) -> str:
    """An agent's words, fit to be part of a one-line message."""
    return f'"{_shorten(" ".join(words[:1000].split()), 60)}"'


def _shorten(line: str, width: int) -> str:
    line = line if len(line) <= width else line[: width - 1] + "…"
    return "".join(char if char.isprintable() else " " for char in line).strip()
