"""OpenAI's Responses API, with nothing stored on the server."""

from collections.abc import Iterator
from typing import assert_never

from devloop_core.assistant.messages import (
    AssistantMessage,
    Message,
    Reasoning,
    Text,
    ToolMessage,
    ToolUse,
    UserMessage,
)
from devloop_core.assistant.providers import wire
from devloop_core.assistant.providers.failures import Failure
from devloop_core.assistant.providers.terms import Terms
from devloop_core.assistant.providers.wire import Json, Part
from devloop_core.assistant.streaming import Request
from devloop_core.fields import Fields


def body(request: Request, terms: Terms) -> Json:
    sent: Json = {
        "model": terms.model,
        "max_output_tokens": terms.max_tokens,
        "stream": True,
        "store": False,
        "input": [item for message in request.messages for item in _items(message, terms)],
    }
    if "include" not in terms.refused:
        sent["include"] = ["reasoning.encrypted_content"]
    if request.system.strip():
        sent["instructions"] = request.system
    if request.tools:
        sent["tools"] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                # Strict mode would make every optional argument a required one.
                "strict": False,
            }
            for tool in request.tools
        ]
    return sent


def _items(message: Message, terms: Terms) -> list[Json]:
    match message:
        case UserMessage(text):
            return [{"role": "user", "content": wire.filled(text)}]
        case ToolMessage(call, output):
            return [{"type": "function_call_output", "call_id": call, "output": output}]
        case AssistantMessage(parts):
            items = list(_replayed(parts, terms))
            # Reasoning is refused without the item that it led to.
            while items and items[-1].get("type") == "reasoning":
                items.pop()
            return items
        case _:
            assert_never(message)


def _replayed(parts: tuple[Part, ...], terms: Terms) -> Iterator[Json]:
    phase: Json = {}
    for part in parts:
        match part:
            case Reasoning(echo={"phase": name}):
                phase = {"phase": name}
            case Reasoning(echo={"type": "reasoning"}) if terms.accepts(part):
                yield part.echo
            case Text(text) if text.strip():
                yield {"role": "assistant", "content": text, **phase}
                phase = {}
            case ToolUse():
                yield {
                    "type": "function_call",
                    "call_id": part.id,
                    "name": wire.identifier(part.name),
                    "arguments": wire.arguments_text(part),
                }


class Reader:
    def __init__(self, terms: Terms) -> None:
        self.ended = False
        self._items: list[Fields] = []
        self._text: list[str] = []
        self._response = Fields(None)
        self._incomplete = False

    def feed(self, event: Fields) -> str:
        match kind := event.text("type"):
            case "response.output_text.delta":
                self._text.append(event.text("delta"))
                return self._text[-1]
            case "response.output_item.done":
                self._items.append(event.child("item"))
            case "response.completed" | "response.incomplete":
                self.ended = True
                self._response = event.child("response")
                self._incomplete = "incomplete" in f"{kind} {self._response.text('status')}"
            case "response.failed":
                raise Failure.of_event(event.child("response").child("error"))
            case _ if kind == "error" or event.values.get("error"):
                raise Failure.of_event(event)
        return ""

    def reply(self) -> AssistantMessage:
        if not self.ended:
            raise wire.cut_short()
        if self._response.child("incomplete_details").text("reason") == "content_filter":
            raise Failure("The provider's content filter stopped the reply.", "content_filter")
        output = self._response.children("output")
        items = self._items if len(self._items) >= len(output) else output
        parts = [part for item in items for part in _parts(item)]
        if not any(isinstance(part, Text) for part in parts):
            # A message that was cut off may never be reported as an item.
            parts.append(Text("".join(self._text)))
        usage = wire.openai_usage(self._response.child("usage"), "input_tokens", "output_tokens")
        truncated = self._incomplete or any(item.text("status") == "incomplete" for item in items)
        return wire.assemble(parts, usage, truncated=truncated)


def _parts(item: Fields) -> Iterator[Part]:
    match item.text("type"):
        case "message":
            content = item.children("content")
            if refusal := "".join(piece.text("refusal") for piece in content):
                raise Failure(f"The model refused to answer: {refusal}", "refusal")
            if phase := item.text("phase"):
                # It must be sent back with the text, which has no `echo` of its own.
                yield Reasoning("", {"phase": phase})
            yield Text("".join(piece.text("text") for piece in content))
        case "function_call":
            yield ToolUse(item.text("call_id"), item.text("name"), item.text("arguments"))
        case "reasoning":
            summary = [piece.text("text") for piece in item.children("summary")]
            echo = {
                "type": "reasoning",
                "id": item.text("id"),
                "summary": [{"type": "summary_text", "text": text} for text in summary],
                "encrypted_content": item.text("encrypted_content"),
            }
            # Without its content, the server would look the id up and find nothing stored.
            yield Reasoning("\n\n".join(summary), echo if echo["encrypted_content"] else {})


WIRE = wire.Wire(body, Reader)
