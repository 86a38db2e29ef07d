"""A model server on loopback whose every answer comes from a test's own function.

    def script(request):
        if request.turn == 0:
            return ["Let me look.", Tool("Bash", command="ls")]
        return "Done."

    with ModelServer(script) as server:
        ...  # Point a program at server.url, then look at server.requests.

Another wire protocol is one more class like `AnthropicMessages`, listed in `WIRES`.
"""

import json
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 40, 20


@dataclass(frozen=True)
class Request:
    model: str
    prompt: str
    """All that the user said, with whatever the program added to it."""
    turn: int
    """How often the model has already answered in this conversation."""
    tools: list[str]
    results: list[str]
    """The output of every tool call so far."""
    body: dict = field(repr=False)


class Tool:
    def __init__(self, name, /, **input):
        self.name = name
        self.input = input


@dataclass(frozen=True)
class Stop:
    """Among an answer's parts: why the model stopped, such as "refusal"."""

    reason: str


@dataclass(frozen=True)
class HttpError:
    status: int
    message: str = "Scripted failure."
    headers: dict[str, str] = field(default_factory=dict)


Answer = str | Tool | list[str | Tool | Stop] | HttpError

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


WIRES = {"/v1/messages": AnthropicMessages()}


class ModelServer(ThreadingHTTPServer):
    """An exception in the script is answered with HTTP 400, and raised again on leaving."""

    def __init__(self, script: Callable[[Request], Answer]):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self._script = script
        self._mistakes: list[Exception] = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self._mistakes:
            raise self._mistakes[0]

    def ask(self, request: Request) -> Answer:
        self.requests.append(request)
        try:
            return self._script(request)
        except Exception as mistake:
            self._mistakes.append(mistake)
            return HttpError(400, f"The script raised {mistake!r}.")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        wire = WIRES.get(urlsplit(self.path).path)
        if wire is None:
            self._send(404, "application/json", "{}", {})
            return
        request = wire.read(json.loads(body))
        answer = self.server.ask(request)
        if isinstance(answer, HttpError):
            text = json.dumps(wire.error(answer))
            self._send(answer.status, "application/json", text, answer.headers)
        else:
            parts = answer if isinstance(answer, list) else [answer]
            self._send(200, *wire.answer(request, parts), {})

    def _send(self, status, content_type, text, headers):
        body = text.encode()
        # The program may have been aborted while the script was thinking.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        """Keep the access log out of the tests' output."""
