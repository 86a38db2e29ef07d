"""What is read from a stream, and what is sent back in the next request."""

import json
from dataclasses import replace

import pytest

from devloop_core.assistant.messages import (
    AssistantMessage,
    Reasoning,
    Text,
    ToolMessage,
    ToolUse,
    UserMessage,
)
from devloop_core.assistant.streaming import CacheHint, Notice, Request, TextDelta
from devloop_core.loop.values import Usage
from tests.assistant.providers.asking import (
    ANTHROPIC,
    CHAT,
    HELLO,
    RESPONSES,
    aimed,
    chunk,
    chunks,
    every_api,
    reply,
)
from tests.support.model_server import Raw, Stop, Tool
from tests.support.model_wires import sse

AWKWARD = (
    UserMessage("one \udc80"),
    AssistantMessage((Text(" "), Reasoning("unsigned"))),
    UserMessage("two"),
    AssistantMessage((Text(""), ToolUse("a", "no such", '{"path": '), ToolUse("b", "read", "[]"))),
    ToolMessage("a", "", failed=True),
    ToolMessage("b", "ok"),
    UserMessage("three"),
)


async def replayed(api, serve, *events):
    """The body of the request that follows a reply of these events."""
    server = serve(Raw(sse(*events)), "Done.")
    provider = aimed(api, server)
    first = await reply(provider)
    results = (ToolMessage(call.id, "ok") for call in first.tool_uses)
    await reply(provider, replace(HELLO, messages=(*HELLO.messages, first, *results)))
    return server.requests[1].body


@every_api
async def test_text_calls_and_usage_arrive(serve, api):
    server = serve(["Let me ", "look.", Tool("read", path="é"), Tool("read", path="b")])
    *deltas, message = await chunks(aimed(api, server))
    assert deltas == [TextDelta("Let me "), TextDelta("look.")]
    assert message.text == "Let me look."
    assert [json.loads(c.arguments)["path"] for c in message.tool_uses] == ["é", "b"]
    assert (message.stop, message.usage) == ("end", Usage(100, 40, 20))
    assert (server.requests[0].prompt, server.requests[0].tools) == ("Hello.", ["read"])
    assert "Be brief." in str(server.requests[0].body)


@every_api
async def test_a_truncated_reply_holds_no_call(serve, api):
    message = await reply(aimed(api, serve(["So", Tool("read", path="a"), Stop("max_tokens")])))
    assert (message.stop, message.parts) == ("length", (Text("So"),))


async def test_a_call_that_used_up_the_cap_is_truncated_whatever_the_server_says(serve):
    message = await reply(aimed(CHAT, serve(Tool("read")), max_tokens=20))
    assert (message.stop, message.parts) == ("length", ())


async def test_whole_calls_without_index_or_id_stay_apart_and_are_run(serve):
    call = {"id": "", "function": {"name": "read", "arguments": "{}"}}
    events = [{"choices": []}, chunk(tool_calls=[call, call]), chunk("stop")]
    usage = {"usage": {"prompt_tokens": 9, "cost": 0.25}}
    message = await reply(aimed(CHAT, serve(Raw(sse(*events, usage)))))
    assert len({call.id for call in message.tool_uses} - {""}) == 2
    assert message.usage == Usage(9, cost_usd=0.25)


async def test_anthropic_gets_its_thinking_back_in_order(serve):
    def block(index, start, *deltas):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)

    hidden = {"type": "redacted_thinking", "data": "xyz"}
    call = {"type": "tool_use", "id": "a", "name": "read", "input": {}}
    body = await replayed(
        ANTHROPIC,
        serve,
        *block(0, {"type": "thinking"}, {"thinking": "H"}, {"thinking": "m"}, {"signature": "s"}),
        *block(1, hidden),
        *block(2, call),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
        {"type": "message_stop"},
    )
    thought = {"type": "thinking", "thinking": "Hm", "signature": "s"}
    assert body["messages"][1]["content"] == [thought, hidden, call]


async def test_responses_gets_back_encrypted_reasoning_and_phase(serve):
    sealed = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "xyz"}
    bare = {"type": "reasoning", "id": "rs_2", "summary": []}
    said = {"type": "message", "phase": "commentary", "content": [{"text": "So"}]}
    items = (sealed, bare, said, sealed | {"id": "rs_3"})
    done = ({"type": "response.output_item.done", "item": item} for item in items)
    body = await replayed(RESPONSES, serve, *done, {"type": "response.completed"})
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    assert body["input"][1:] == [
        sealed,
        {"role": "assistant", "content": "So", "phase": "commentary"},
    ]


async def test_chat_servers_get_back_their_own_kinds_of_reasoning(serve):
    signed = {"google": {"thought_signature": "g"}}
    detail = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "xyz"}
    body = await replayed(
        CHAT,
        serve,
        chunk(reasoning_content="H", reasoning="H", reasoning_details=[detail | {"text": "H"}]),
        chunk(reasoning_content="m", reasoning="m", reasoning_details=[detail | {"text": "m"}]),
        chunk(reasoning_details=[detail | {"signature": "s"}, sealed]),
        chunk("stop", tool_calls=[{"function": {"name": "read"}, "extra_content": signed}]),
    )
    sent = body["messages"][2]
    assert sent["reasoning_details"] == [detail | {"text": "Hm", "signature": "s"}, sealed]
    assert (sent["reasoning_content"], sent["tool_calls"][0]["extra_content"]) == ("Hm", signed)
    assert "reasoning" not in sent


@every_api
async def test_an_awkward_history_is_sent_in_a_form_that_the_api_takes(serve, api):
    server = serve("Done.")
    await reply(aimed(api, server), Request("", AWKWARD))
    sent = server.requests[0]
    assert (sent.prompt.split(), sent.turn) == (["one", "?", "two", "three"], 1)
    assert not {"system", "instructions", "tools"} & set(sent.body)
    if api == ANTHROPIC:
        turns = [[block["type"] for block in m["content"]] for m in sent.body["messages"]]
        assert turns == [["text"] * 2, ["tool_use"] * 2, ["tool_result", "tool_result", "text"]]
        calls = [(b["name"], json.dumps(b["input"])) for b in sent.body["messages"][1]["content"]]
    elif api == CHAT:
        messages = sent.body["messages"]
        assert [m["role"] for m in messages] == ["user", "assistant", "tool", "tool", "user"]
        calls = [tuple(call["function"].values()) for call in messages[1]["tool_calls"]]
    else:
        calls = [(item["name"], item["arguments"]) for item in sent.body["input"][2:4]]
    assert calls == [("no_such", "{}"), ("read", "{}")]


@pytest.mark.parametrize(("hint", "marked"), [(CacheHint.READ, [2, 4]), (CacheHint.WRITE, [4])])
async def test_anthropics_breakpoint_moves_with_the_conversation(serve, hint, marked):
    server = serve("Done.")
    history = (*(UserMessage("Go."), AssistantMessage((Text("So"),))) * 2, UserMessage("Go."))
    await reply(aimed(ANTHROPIC, server), replace(HELLO, messages=history, cache=hint))
    body = server.requests[0].body
    assert [i for i, turn in enumerate(body["messages"]) if "cache_control" in str(turn)] == marked
    assert body["system"][0]["cache_control"] == body["tools"][-1]["cache_control"]


@pytest.mark.parametrize(("model", "marks"), [("anthropic/claude", 2), ("qwen/qwen", 0)])
async def test_only_claude_is_asked_to_cache_behind_a_router(serve, model, marks):
    server = serve("Done.")
    await reply(aimed(CHAT, server, model=model))
    assert str(server.requests[0].body).count("cache_control") == marks


@pytest.mark.parametrize(
    ("output", "read", "notices"),
    [
        ("word " * 6000, [900, 4096, 4096], [0, 1, 0]),
        ("a few words", [4000, 3100, 3200], [0, 1, 0]),
        ("word " * 6000, [900, 7000, 13100], [0, 0, 0]),
        (" =" * 50_000, [900, 1500, 2100], [0, 0, 0]),
        ("word " * 6000, [0, 0, 0], [0, 0, 0]),
    ],
    ids=["too few", "fewer than before", "all read", "dense tokens", "no usage"],
)
async def test_silent_truncation_is_told_once_with_the_remedy(serve, output, read, notices):
    answers = (Raw(sse(chunk("stop"), {"usage": {"prompt_tokens": count}})) for count in read)
    provider = aimed(CHAT, serve(*answers))
    turn = (AssistantMessage((ToolUse("a", "read", "{}"),)), ToolMessage("a", output))
    for turns, expected in enumerate(notices):
        got = await chunks(provider, replace(HELLO, messages=HELLO.messages + turn * turns))
        told = [each.text for each in got if isinstance(each, Notice)]
        assert ["OLLAMA_CONTEXT_LENGTH" in text for text in told] == [True] * expected
