"""Narrating what an ACP agent does in its turn, and answering its requests for permission."""

import json

from devloop_core.agents.in_process import Progress
from devloop_core.fields import Fields

MESSAGE_CHARACTERS = 4 * 1024**2

_READING_KINDS = ("read", "search", "think")
_SHOWN = {
    "read": "Read",
    "edit": "Edit",
    "delete": "Delete",
    "move": "Move",
    "search": "Search",
    "execute": "Shell",
    "fetch": "Fetch",
}


class Turn:
    def __init__(self, progress: Progress, *, read_only: bool) -> None:
        self._progress = progress
        self._narration = progress.narration
        self._read_only = read_only
        self._within_message = False
        self._tools: dict[str, Fields] = {}
        self._announced: set[str] = set()

    def update(self, update: Fields) -> None:
        match update.text("sessionUpdate"):
            case "agent_message_chunk":
                self._say(update.child("content").text("text"))
            case "tool_call" | "tool_call_update":
                self._follow(update)

    def permit(self, request: Fields) -> str | None:
        """The option to choose. Never a lasting one, which would outlive this role."""
        tool = self._merge(request.child("toolCall"))
        self._announce(tool)
        kinds = ["allow_once", "reject_once"]
        if self._read_only and tool.text("kind") not in _READING_KINDS:
            kinds.remove("allow_once")
            self._narration.notice(f"Refused, as this role only reads: {tool.text('title')}")
        offered = {o.text("kind"): o.text("optionId") for o in request.children("options")}
        return next((offered[kind] for kind in kinds if kind in offered), None)

    def _say(self, text: str) -> None:
        self._narration.say(text)
        so_far = self._progress.text
        if not self._within_message:
            if not text.strip():
                return
            # A reader may give its document, look once more and then add a remark.
            so_far = f"{so_far}\n\n" if self._read_only and so_far else ""
        self._within_message = True
        self._progress.text = (so_far + text)[-MESSAGE_CHARACTERS:]

    def _follow(self, update: Fields) -> None:
        tool = self._merge(update)
        id, status = tool.text("toolCallId"), tool.text("status")
        # A pending call's arguments may still be on their way.
        if status not in ("", "pending"):
            self._announce(tool)
        if status in ("completed", "failed"):
            self._narration.result(id, _output(tool), status == "failed")
            del self._tools[id]

    def _merge(self, update: Fields) -> Fields:
        """An update holds only what changed."""
        tool = self._tools.setdefault(update.text("toolCallId"), Fields({}))
        tool.values |= {key: value for key, value in update.values.items() if value is not None}
        return tool

    def _announce(self, tool: Fields) -> None:
        if (id := tool.text("toolCallId")) in self._announced:
            return
        self._announced.add(id)
        self._within_message = False
        given = {"description": tool.text("title")} | tool.child("rawInput").values
        name = _SHOWN.get(tool.text("kind")) or tool.text("name") or "Tool"
        self._narration.call(id, name, json.dumps(given))


def _output(tool: Fields) -> str:
    texts = (part.child("content").text("text") for part in tool.children("content"))
    shown = "\n".join(filter(None, texts))
    return shown or tool.text("rawOutput") or tool.child("rawOutput").listing()
