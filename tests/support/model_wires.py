"""The model APIs, from the server's side."""

import json
import uuid
from itertools import pairwise

from tests.support.model_script import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Request,
    Stop,
    Tool,
)

ANTHROPIC_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class AnthropicMessages:
    def read(self, body):
        said = [m["content"] for m in body["messages"] if m["role"] == "user"]
        blocks = [block for content in said if isinstance(content, list) for block in content]
        return Request(
            model=body["model"],
            prompt="\n".join(filter(None, map(self._text, said))),
            turn=sum(message["role"] == "assistant" for message in body["messages"]),
            tools=[tool["name"] for tool in body.get("tools", [])],
            results=[self._text(b.get("content", "")) for b in blocks if "tool_use_id" in b],
            body=body,
        )

    def error(self, error):
        kind = ANTHROPIC_ERRORS.get(error.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": error.message}}

    def answer(self, request, parts):
        """The content type and the body."""
        blocks = [self._block(part) for part in parts if not isinstance(part, Stop)]
        usual = "tool_use" if any(isinstance(part, Tool) for part in parts) else "end_turn"
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": blocks,
            "stop_reason": next((p.reason for p in parts if isinstance(p, Stop)), usual),
            "usage": {
                "input_tokens": INPUT_TOKENS,
                "cache_read_input_tokens": CACHED_TOKENS,
                "output_tokens": OUTPUT_TOKENS,
            },
        }
        if not request.body.get("stream"):
            return "application/json", json.dumps(message)
        return "text/event-stream", "".join(
            f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"
            for kind, data in self._events(message)
        )

    def _events(self, message):
        yield "message_start", {"message": {**message, "content": [], "stop_reason": None}}
        for index, block in enumerate(message["content"]):
            if block["type"] == "text":
                empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                empty = {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield "content_block_start", {"index": index, "content_block": block | empty}
            yield "content_block_delta", {"index": index, "delta": delta}
            yield "content_block_stop", {"index": index}
        closing = {"stop_reason": message["stop_reason"]}
        yield "message_delta", {"delta": closing, "usage": message["usage"]}
        yield "message_stop", {}

    def _block(self, part):
        if isinstance(part, str):
            return {"type": "text", "text": part}
        identifier = f"toolu_{uuid.uuid4().hex}"
        return {"type": "tool_use", "id": identifier, "name": part.name, "input": part.input}

    def _text(self, content):
        if isinstance(content, str):
            return content
        return "\n".join(block["text"] for block in content if block["type"] == "text")


class _OpenAI:
    def error(self, error):
        code = {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(error.status)
        kind = "server_error" if error.status >= 500 else "invalid_request_error"
        return {"error": {"message": error.message, "type": kind, "code": code}}

    def _usage(self, read, written):
        return {
            read: INPUT_TOKENS + CACHED_TOKENS,
            f"{read}_details": {"cached_tokens": CACHED_TOKENS},
            written: OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
        }

    def _said(self, messages, role):
        contents = [m["content"] for m in messages if m.get("role") == role]
        return [c if isinstance(c, str) else "\n".join(b["text"] for b in c) for c in contents]

    def _stop(self, parts):
        return next((part.reason for part in parts if isinstance(part, Stop)), None)


class OpenAIChat(_OpenAI):
    def read(self, body):
        return Request(
            model=body["model"],
            prompt="\n".join(self._said(body["messages"], "user")),
            turn=sum(message["role"] == "assistant" for message in body["messages"]),
            tools=[tool["function"]["name"] for tool in body.get("tools", [])],
            results=self._said(body["messages"], "tool"),
            body=body,
        )

    def answer(self, request, parts):
        calls = [part for part in parts if isinstance(part, Tool)]
        deltas = [{"role": "assistant"}, *({"content": p} for p in parts if isinstance(p, str))]
        for index, call in enumerate(calls):
            opening = {"id": f"call_{uuid.uuid4().hex}", "function": {"name": call.name}}
            text = json.dumps(call.input)
            rest = [{"function": {"arguments": piece}} for piece in (text[:3], text[3:])]
            deltas += [{"tool_calls": [{"index": index, **each}]} for each in (opening, *rest)]
        stop = self._stop(parts) or ("tool_calls" if calls else "stop")
        finish = {"max_tokens": "length", "refusal": "content_filter"}.get(stop, stop)
        chunks = [
            *({"choices": [{"index": 0, "delta": delta}]} for delta in deltas),
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
            {"choices": [], "usage": self._usage("prompt_tokens", "completion_tokens")},
        ]
        return "text/event-stream", sse(*chunks) + "data: [DONE]\n\n"


class OpenAIResponses(_OpenAI):
    def read(self, body):
        items = body["input"]
        ours = [item.get("role") == "user" or "output" in item for item in items]
        return Request(
            model=body["model"],
            prompt="\n".join(self._said(items, "user")),
            turn=sum(before and not now for before, now in pairwise(ours)),
            tools=[tool["name"] for tool in body.get("tools", [])],
            results=[item["output"] for item in items if "output" in item],
            body=body,
        )

    def answer(self, request, parts):
        events, items = [], []
        for part in parts:
            if isinstance(part, Stop):
                continue
            if isinstance(part, str):
                events.append({"type": "response.output_text.delta", "delta": part})
                content = [{"type": "output_text", "text": part}]
                item = {"type": "message", "role": "assistant", "content": content}
            else:
                call = {"call_id": f"call_{uuid.uuid4().hex}", "arguments": json.dumps(part.input)}
                item = {"type": "function_call", "name": part.name, **call}
            items.append(item)
            events.append({"type": "response.output_item.done", "item": item})
        reasons = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}
        reason = reasons.get(self._stop(parts))
        response = {
            "id": f"resp_{uuid.uuid4().hex}",
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "output": items,
            "usage": self._usage("input_tokens", "output_tokens"),
        }
        last = {"type": f"response.{response['status']}", "response": response}
        return "text/event-stream", sse(*events, last)


def sse(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


WIRES = {
    "/v1/messages": AnthropicMessages(),
    "/v1/chat/completions": OpenAIChat(),
    "/v1/responses": OpenAIResponses(),
}
