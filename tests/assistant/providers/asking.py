"""One call to a provider that is aimed at a scripted server."""

import json

import pytest

from devloop_core.assistant.messages import UserMessage
from devloop_core.assistant.providers.provider import Provider
from devloop_core.assistant.streaming import Request, ToolSpec
from devloop_core.errors import AgentError
from tests.support.model_server import Raw

ANTHROPIC, CHAT, RESPONSES = APIS = ("anthropic", "openai-chat", "openai-responses")
KEY = "dummy/Key-0123456789"
READ = ToolSpec("read", "Read a file.", {"type": "object", "properties": {"path": {}}})
HELLO = Request("Be brief.", (UserMessage("Hello."),), (READ,))

every_api = pytest.mark.parametrize("api", APIS)


def aimed(api, server, **settings):
    url = server.url if api == ANTHROPIC else f"{server.url}/v1"
    return Provider(**{"api": api, "base_url": url, "model": "m", "api_key": KEY, **settings})


async def chunks(provider, request=HELLO):
    return [chunk async for chunk in provider(request)]


async def reply(provider, request=HELLO):
    return (await chunks(provider, request))[-1]


async def failure(provider, request=HELLO):
    with pytest.raises(AgentError) as caught:
        await chunks(provider, request)
    return caught.value


def http(status, body, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(json.dumps(body), status, "application/json", named)


def error(message="No.", **fields):
    return {"error": {"message": message, **fields}}


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}
