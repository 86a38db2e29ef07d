"""Gemini's generateContent API, from the server's side."""

import json
import re

from tests.support.model_script import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Request,
    Stop,
    Tool,
)
from tests.support.model_wires import sse

STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
FINISHES = {"max_tokens": "MAX_TOKENS", "refusal": "SAFETY"}


class GeminiContent:
    """Each text among an answer's parts is a delta of its own."""

    def __init__(self, model, streams):
        self.model = model
        self.streams = streams

    @classmethod
    def at(cls, path):
        """The path names the model, so this wire cannot be listed in `WIRES`."""
        found = re.fullmatch(r"/v1beta/models/(.+):(streamG|g)enerateContent", path)
        return found and cls(found[1], found[2] != "g")

    def read(self, body):
        said = [
            part for turn in body["contents"] if turn["role"] == "user" for part in turn["parts"]
        ]
        offered = [
            f for tool in body.get("tools", []) for f in tool.get("functionDeclarations", [])
        ]
        responses = [p["functionResponse"]["response"] for p in said if "functionResponse" in p]
        return Request(
            model=self.model,
            prompt="\n".join(part["text"] for part in said if "text" in part),
            turn=sum(turn["role"] == "model" for turn in body["contents"]),
            tools=[function["name"] for function in offered],
            results=[response.get("output") or response.get("error", "") for response in responses],
            body=body,
        )

    def error(self, error):
        status = STATUSES.get(error.status, "INTERNAL")
        return {"error": {"code": error.status, "message": error.message, "status": status}}

    def answer(self, request, parts):
        pieces = [self._piece(part) for part in parts if not isinstance(part, Stop)]
        stop = next((FINISHES[part.reason] for part in parts if isinstance(part, Stop)), "STOP")
        groups = [[piece] for piece in pieces] if self.streams and pieces else [pieces]
        chunks = [{"candidates": [{"content": {"role": "model", "parts": g}}]} for g in groups]
        chunks[-1]["candidates"][0]["finishReason"] = stop
        chunks[-1]["usageMetadata"] = {
            "promptTokenCount": INPUT_TOKENS + CACHED_TOKENS,
            "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
        }
        if not self.streams:
            return "application/json", json.dumps(chunks[0])
        return "text/event-stream", sse(*chunks)

    def _piece(self, part):
        if isinstance(part, Tool):
            return {"functionCall": {"name": part.name, "args": part.input}}
        return {"text": part}
