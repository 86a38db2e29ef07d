"""A request that a server objects to is corrected."""

from dataclasses import replace

import pytest

from devloop_core.assistant.messages import AssistantMessage, Reasoning, Text, UserMessage
from tests.assistant.providers.asking import (
    ANTHROPIC,
    CHAT,
    HELLO,
    RESPONSES,
    aimed,
    chunk,
    error,
    failure,
    http,
    reply,
)
from tests.support.model_server import Raw
from tests.support.model_wires import sse


def caps(server):
    return [request.body["max_tokens"] for request in server.requests]


@pytest.mark.parametrize(
    ("status", "message", "expected"),
    [
        (400, "max_tokens: 32000 > 8192, which is the maximum allowed", [8192, 8192]),
        (400, "max_tokens is too large: 32000. It supports at most 16384 tokens", [16384, 16384]),
        (400, "`max_tokens` must be less than or equal to `4096`", [4096, 4096]),
        (400, "The valid range of max_tokens is [1, 8192]", [8192, 8192]),
        (400, "`max_tokens` exceed context limit: 190000 + 32000 > 200000", [8000, 32000]),
        (400, "The maximum context length is 16384 (32000 in the completion)", [8000, 32000]),
        (402, "You requested up to 32000 tokens, but can only afford 9000", [8000, 32000]),
    ],
)
async def test_a_models_cap_is_kept_and_a_squeeze_is_not(serve, status, message, expected):
    server = serve(http(status, error(message)), "Done.")
    provider = aimed(CHAT, server)
    assert [(await reply(provider)).text for _ in range(2)] == ["Done."] * 2
    assert caps(server) == [32000, *expected]


async def test_a_conversation_that_leaves_no_room_overflows(serve):
    server = serve(http(400, error("input length and `max_tokens` exceed context limit")))
    assert (await failure(aimed(ANTHROPIC, server))).variant == "ContextWindowOverflow"
    assert caps(server) == [32000, 8000, 2000]


async def test_the_default_cap_leaves_room_in_a_small_window(serve):
    server = serve("Done.")
    await reply(aimed(CHAT, server, context_window=8192))
    assert caps(server) == [2048]


async def test_nothing_is_sent_again_once_text_has_been_shown(serve):
    server = serve(Raw(sse(chunk(content="So"), error("max_tokens must be at most 4096"))))
    await failure(aimed(CHAT, server))
    assert caps(server) == [32000]


@pytest.mark.parametrize(
    ("api", "message", "changed"),
    [
        (CHAT, "Use 'max_completion_tokens' instead.", {"max_tokens", "max_completion_tokens"}),
        (CHAT, "Unknown field: stream_options", {"stream_options"}),
        (RESPONSES, "Encrypted content is not supported with this model.", {"include"}),
    ],
)
async def test_a_refused_field_is_left_out(serve, api, message, changed):
    server = serve(http(400, error(message)), "Done.")
    await reply(aimed(api, server))
    first, second = server.requests
    assert set(first.body) ^ set(second.body) == changed


async def test_thinking_that_compaction_broke_is_dropped_but_later_thinking_is_not(serve):
    def turn(signature):
        thought = Reasoning("", {"type": "thinking", "thinking": "", "signature": signature})
        return (AssistantMessage((thought, Text("So"))), UserMessage("Go on."))

    server = serve(http(400, error("The block is bound to a different conversation.")), "Done.")
    provider = aimed(ANTHROPIC, server)
    for history in (turn("OLD"), turn("OLD") + turn("NEW")):
        await reply(provider, replace(HELLO, messages=HELLO.messages + history))
    sent = [("OLD" in str(each.body), "NEW" in str(each.body)) for each in server.requests]
    assert sent == [(True, False), (False, False), (False, True)]
