"""Each way in which a provider is known to fail, over HTTP, and the error that it becomes."""

import time
from email.utils import formatdate

import pytest

from tests.assistant.providers.asking import (
    ANTHROPIC,
    CHAT,
    RESPONSES,
    aimed,
    chunk,
    error,
    failure,
    http,
)
from tests.support.model_server import Raw, Stop
from tests.support.model_wires import sse


def stream(*events):
    return Raw(sse(*events))


def failed(code, message="No."):
    return stream({"type": "response.failed", "response": error(message, code=code)})


def gemini(status, name, message, *details):
    return http(status, [error(message, code=status, status=name, details=details)])


QUOTA = "You exceeded your current quota."
IN_FLIGHT = error(code=402, metadata={"limit_source": "openrouter_in_flight_budget"})
SPENT = error(type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"})
BLOCKED = error("Output blocked by content filtering policy", type="invalid_request_error")
REFUSAL = {"type": "message", "content": [{"type": "refusal", "refusal": "I cannot."}]}
ROWS = {
    "ContextWindowOverflow": [
        (ANTHROPIC, http(400, error("prompt is too long: 210000 tokens > 200000 maximum"))),
        (ANTHROPIC, http(400, error("input length and `max_tokens` exceed context limit"))),
        (ANTHROPIC, http(413, error(type="request_too_large"))),
        (ANTHROPIC, ["So", Stop("model_context_window_exceeded")]),
        (RESPONSES, failed("context_length_exceeded")),
        (CHAT, http(400, error(code="context_length_exceeded"))),
        (CHAT, http(429, error("Request too large for m on TPM.", code="rate_limit_exceeded"))),
        (CHAT, gemini(400, "INVALID_ARGUMENT", "It exceeds the maximum number of tokens allowed")),
        (CHAT, http(400, error("Upstream", metadata={"raw": "The maximum context length is 9"}))),
        (CHAT, http(400, {"error": "the prompt is longer than the context length"})),
        (CHAT, http(400, error(code=400, type="exceed_context_size_error"))),
        (CHAT, http(500, error("It exceeds the available context size", type="server_error"))),
        (CHAT, Raw('error: {"code":500,"message":"exceeds the available context size"}\n\n')),
        (CHAT, http(400, {"object": "error", "message": "The maximum context length is 9"})),
        (CHAT, http(400, error("max_tokens must be at least 1, got -186."))),
        (CHAT, http(400, error("The model's context length is only 4096 tokens."))),
    ],
    "ModelThrottled": [
        (ANTHROPIC, http(429, error(type="rate_limit_error"))),
        (ANTHROPIC, http(529, error(type="overloaded_error"))),
        (ANTHROPIC, stream({"type": "error", **error(type="overloaded_error")})),
        (RESPONSES, stream({"type": "error", "code": "rate_limit_exceeded", "message": "No."})),
        (CHAT, http(429, error(code="slow_down"))),
        (CHAT, http(503, error(code="server_is_overloaded"))),
        (CHAT, gemini(429, "RESOURCE_EXHAUSTED", f"{QUOTA} limit: 10")),
        (CHAT, http(402, IN_FLIGHT, retry_after="2")),
        (CHAT, stream(chunk(content="So"), {"choices": [], **error(code=429)})),
        (CHAT, stream(error(code="429"))),
        (CHAT, http(200, error(code=429))),
        (CHAT, http(503, error("server busy, please try again.", type="api_error"))),
    ],
    "NetworkError": [
        (ANTHROPIC, http(500, error(type="api_error"))),
        (ANTHROPIC, stream({"type": "error", **error(type="timeout_error")})),
        (RESPONSES, failed("server_error")),
        (CHAT, http(408, error(code=408))),
        (CHAT, http(409, error())),
        (CHAT, http(400, error(), x_should_retry="true")),
        (CHAT, Raw("<h1>Bad gateway</h1>", 502, "text/html")),
        (CHAT, stream({**chunk("error"), **error(code=502)})),
        (CHAT, stream(chunk("error"))),
        (CHAT, stream(chunk(content="So"))),
        (CHAT, Raw(sse(chunk(content="So")) + "data: [DONE]\n\n")),
    ],
    "ContentFiltered": [
        (ANTHROPIC, http(400, BLOCKED)),
        (ANTHROPIC, stream({"type": "error", **BLOCKED})),
        (ANTHROPIC, [Stop("refusal")]),
        (RESPONSES, [Stop("refusal")]),
        (RESPONSES, failed("bio_policy")),
        (RESPONSES, stream({"type": "response.completed", "response": {"output": [REFUSAL]}})),
        (CHAT, [Stop("content_filter")]),
        (CHAT, [Stop("content_filter: PROHIBITED_CONTENT")]),
        (CHAT, stream(chunk(refusal="I cannot."), chunk("stop"))),
        (CHAT, http(403, error(code=403, metadata={"reasons": ["violence"]}))),
        (CHAT, http(400, error(innererror={"code": "ResponsibleAIPolicyViolation"}))),
    ],
    "CacheMiss": [
        (CHAT, gemini(403, "PERMISSION_DENIED", "CachedContent not found (or permission denied)")),
        (CHAT, gemini(400, "INVALID_ARGUMENT", "Cache content 123 is expired.")),
        (RESPONSES, http(400, error(code="previous_response_not_found"))),
    ],
    "StreamError billing": [
        (ANTHROPIC, http(429, SPENT)),
        (ANTHROPIC, http(400, error("Your credit balance is too low."))),
        (ANTHROPIC, http(402, error(type="billing_error"))),
        (CHAT, http(429, error(QUOTA, type="insufficient_quota"))),
        (RESPONSES, failed("project_spend_limit_exceeded")),
        (CHAT, gemini(429, "RESOURCE_EXHAUSTED", f"{QUOTA} limit: 0. Please retry in 7s.")),
        (CHAT, gemini(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted.")),
        (CHAT, http(402, error(code=402))),
        (CHAT, http(402, IN_FLIGHT)),
    ],
    "StreamError login": [
        (ANTHROPIC, http(401, error(type="authentication_error"))),
        (CHAT, gemini(400, "INVALID_ARGUMENT", "No.", {"reason": "API_KEY_INVALID"})),
        (CHAT, http(403, error(code=403))),
    ],
    "StreamError other": [
        (ANTHROPIC, [Stop("schema_enforcement_failed")]),
        (CHAT, http(500, error("Failed to parse tool call arguments as JSON"))),
        (CHAT, http(500, error(), x_should_retry="false")),
        (CHAT, [Stop("function_call_filter: MALFORMED_FUNCTION_CALL")]),
        (CHAT, Raw('{"error":"the runner has stopped"}\n', content_type="application/x-ndjson")),
    ],
}


@pytest.mark.parametrize(
    ("expected", "api", "answer"), [(name, *row) for name, rows in ROWS.items() for row in rows]
)
async def test_a_failure_becomes_its_variant(serve, expected, api, answer):
    got = await failure(aimed(api, serve(answer)))
    assert f"{got.variant} {getattr(got, 'reason', '')}".strip() == expected


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (http(404, error("model 'm' not found", type="api_error")), "pull the model"),
        (Raw("<p>Welcome</p>", content_type="text/html"), "base URL"),
        (http(400, error("m does not support tools")), "can call tools"),
        (http(500, error("tools param requires --jinja flag")), "--jinja"),
        (http(500, error("model requires more system memory")), "smaller model"),
        (http(400, error("Function call is missing a thought_signature")), "new conversation"),
        (http(404, error("Items are not persisted when `store` is false")), "new conversation"),
        (http(400, error("reasoning_content must be passed back")), "new conversation"),
        (http(400, error("`thinking` blocks cannot be modified")), "new conversation"),
    ],
)
async def test_the_remedy_fits_the_cause(serve, answer, advice):
    got = await failure(aimed(CHAT, serve(answer)))
    assert advice in got.remedy
    assert not got.is_retryable


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (http(429, error(), retry_after_ms="1500", retry_after="9"), 1.5),
        (http(429, error("Try again in 9s."), retry_after="2.5"), 2.5),
        (http(503, error(), retry_after="4"), 4),
        (http(429, error(), retry_after="Wed, 21 Oct 2015 07:28:00 GMT"), 0),
        (http(429, error("Please try again in 9.816s."), retry_after="soon"), 9.816),
        (http(429, error("Please try again in 1m30s. See the docs.")), 90),
        (http(429, error("Please try again in 250ms.")), 0.25),
        (http(429, error("Please retry after 86400 seconds.", code="429")), 86400),
        (gemini(429, "RESOURCE_EXHAUSTED", "Please retry in 17.5s."), 17.5),
        (gemini(429, "RESOURCE_EXHAUSTED", QUOTA, {"retryDelay": "12s"}), 12),
        (gemini(429, "", "Retry in 7s", {"violations": [{"quotaId": "RequestsPerDay"}]}), 3600),
        (http(429, error(), retry_after="-1"), None),
        (http(429, error(), retry_after="inf", retry_after_ms="nan"), None),
    ],
)
async def test_the_wait_is_read_and_left_to_the_caller(serve, answer, seconds):
    server = serve(answer)
    assert (await failure(aimed(CHAT, server))).retry_after == pytest.approx(seconds)
    assert len(server.requests) == 1


async def test_a_date_to_wait_for_becomes_seconds(serve):
    answer = http(429, error(), retry_after=formatdate(time.time() + 600, usegmt=True))
    assert 570 < (await failure(aimed(CHAT, serve(answer)))).retry_after <= 600
