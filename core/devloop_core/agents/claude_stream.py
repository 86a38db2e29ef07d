"""Claude Code's stream-json, decoded a line at a time."""

from collections import Counter

from devloop_core.agents.entries import Entry, Notice, Said, ToolCall, ToolResult
from devloop_core.agents.fields import Fields

_NAMES = {"Bash": "Shell", "MultiEdit": "Edit", "NotebookEdit": "Edit", "Grep": "Search"}
_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description")
_SUBJECT_WIDTH = 300


def decode(line: bytes) -> list[Entry]:
    if event := Fields.parse(line):
        return entries(event)
    # A wrapper script or a crash may print plain text among the events.
    text = line.decode(errors="replace").rstrip()
    return [Notice(text)] if text else []


def entries(event: Fields) -> list[Entry]:
    blocks = event.child("message").children("content")
    match event.text("type"):
        case "assistant" if event.text("error"):
            return [Notice(_text_of(blocks) or event.text("error"))]
        case "assistant":
            return [entry for block in blocks if (entry := _spoken(block))]
        case "user":
            return [_result(block) for block in blocks if block.text("type") == "tool_result"]
        case "system" if event.text("subtype") == "api_retry":
            status = event.count("error_status")
            cause = f"HTTP {status}" if status else "a network failure"
            return [Notice(f"Retrying in {event.count('retry_delay_ms') / 1000:.0f} s: {cause}.")]
        case "system" if event.text("subtype") == "compact_boundary":
            return [Notice("The conversation was compacted.")]
        case "system" if event.text("content"):
            return [Notice(event.text("content"))]
        case "result" if event.text("subtype").startswith("error"):
            return [Notice(f"The call ended early: {event.text('subtype')}.")]
    return []


def shown_name(tool: str) -> str:
    return _NAMES.get(tool, tool)


def _spoken(block: Fields) -> Entry | None:
    if block.text("type") == "tool_use":
        name, given = block.text("name"), block.child("input")
        return ToolCall(block.text("id"), shown_name(name), _subject(given), given.listing())
    if block.text("type") == "text" and block.text("text").strip():
        return Said(block.text("text"))
    return None


def _result(block: Fields) -> ToolResult:
    output = block.text("content") or _text_of(block.children("content"))
    return ToolResult(block.text("tool_use_id"), output, block.flag("is_error"))


def _text_of(blocks: list[Fields]) -> str:
    return "\n".join(text for block in blocks if (text := block.text("text")))


def _subject(given: Fields) -> str:
    whole = next((text for key in _SUBJECTS if (text := given.text(key).strip())), "")
    subject = whole[:_SUBJECT_WIDTH].splitlines()[0] if whole else ""
    if subject != whole:
        subject += " …"
    if not given.text("file_path"):
        return subject
    added = removed = 0
    for edit in given.children("edits") or [given]:
        old = Counter(edit.text("old_string").splitlines())
        new = Counter((edit.text("new_string") or edit.text("content")).splitlines())
        added += (new - old).total()
        removed += (old - new).total()
    return f"{subject}  +{added} −{removed}" if added or removed else subject
