"""One line for a tool call, whichever agent's names its arguments have."""

from collections import Counter

from devloop_core.agents.entries import ToolCall
from devloop_core.fields import Fields

_PATHS = ("file_path", "notebook_path", "filePath", "path")
_SUBJECTS = ("command", "pattern", *_PATHS, "url", "query", "description")
_OLD = ("old_string", "oldString", "old")
_NEW = ("new_string", "newString", "new", "content")
_SUBJECT_WIDTH = 300


def tool_call(id: str, name: str, given: Fields) -> ToolCall:
    return ToolCall(id, name, _subject(given), given.listing())


def _first(given: Fields, keys: tuple[str, ...]) -> str:
    return next((text for key in keys if (text := given.text(key)).strip()), "")


def _subject(given: Fields) -> str:
    whole = _first(given, _SUBJECTS).strip()
    subject = whole[:_SUBJECT_WIDTH].splitlines()[0] if whole else ""
    if subject != whole:
        subject += " …"
    if not _first(given, _PATHS):
        return subject
    added = removed = 0
    for edit in given.children("edits") or [given]:
        old, new = (Counter(_first(edit, keys).splitlines()) for keys in (_OLD, _NEW))
        added += (new - old).total()
        removed += (old - new).total()
    return f"{subject}  +{added} −{removed}" if added or removed else subject
