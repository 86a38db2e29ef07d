"""The providers against llmock, a server that others wrote from the same APIs."""

import json
from dataclasses import replace

import httpx
import pytest
from llmock.testing import LLMockServer

from devloop_core.assistant.messages import ToolMessage
from devloop_core.assistant.providers.provider import Provider
from tests.assistant.providers.asking import (
    ANTHROPIC,
    HELLO,
    KEY,
    chunks,
    every_api,
    failure,
    reply,
)

pytestmark = every_api


@pytest.fixture(scope="module")
def control():
    with LLMockServer() as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        yield client


@pytest.fixture
def scripted(control, api):
    def scripted(*behaviours):
        control.post("/_llmock/reset").raise_for_status()
        control.post("/_llmock/scenario", json={"behaviors": behaviours}).raise_for_status()
        url = control.base_url.join("/anthropic" if api == ANTHROPIC else "/v1")
        return Provider(api=api, base_url=str(url), model="m", api_key=KEY)

    return scripted


async def test_a_tool_call_is_answered_with_streamed_text(scripted):
    call = {"name": "read", "arguments": {"path": "a.py"}}
    text = "It is an empty file."
    provider = scripted({"type": "reply", "tool_calls": [call]}, {"type": "reply", "text": text})
    first = await reply(provider)
    (use,) = first.tool_uses
    assert {"name": use.name, "arguments": json.loads(use.arguments)} == call
    history = (*HELLO.messages, first, ToolMessage(use.id, ""))
    *deltas, second = await chunks(provider, replace(HELLO, messages=history))
    assert len(deltas) > 1
    assert "".join(delta.text for delta in deltas) == second.text == text
    assert second.usage.input_tokens > 0 < second.usage.output_tokens


@pytest.mark.parametrize("kind", ["disconnect", "truncate", "malformed"])
async def test_a_broken_stream_is_a_network_error(scripted, kind):
    provider = scripted({"type": "stream_fault", "kind": kind, "after_chunks": 2})
    assert (await failure(provider)).variant == "NetworkError"


@pytest.mark.parametrize(
    ("status", "variant", "wait"),
    [(429, "ModelThrottled", 3), (500, "NetworkError", 3), (401, "StreamError", None)],
)
async def test_an_http_error_is_classified(scripted, status, variant, wait):
    got = await failure(scripted({"type": "fail", "status": status, "retry_after": 3}))
    assert (got.variant, getattr(got, "retry_after", None)) == (variant, wait)
