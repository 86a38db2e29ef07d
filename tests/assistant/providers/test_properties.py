"""No shape of JSON crashes a reader, and no size of stream slows it more than in proportion."""

import json
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devloop_core.assistant.providers.classification import classify
from devloop_core.assistant.providers.connection import EventDecoder
from devloop_core.assistant.providers.failures import Failure
from devloop_core.assistant.providers.provider import WIRES
from devloop_core.assistant.providers.terms import Terms
from devloop_core.assistant.providers.wire import encode
from devloop_core.fields import Fields
from tests.assistant.providers.asking import APIS, CHAT, HELLO, chunk, every_api
from tests.support import model_wires
from tests.support.model_server import Request, Tool

TERMS = Terms("m", 32_000)
SERVERS = dict(zip(APIS, model_wires.WIRES.values(), strict=True))
ODD = [None, True, -1, 10**400, float("nan"), "", "\ud800", [], [[]], [{}], {}, {"type": []}]
KINDS = ["error", "thinking", "reasoning", "reasoning.text", "response.failed", "429"]
KEYS = ["error", "type", "code", "details", "metadata", "reasoning_details", "extra_content"]


def mangled(value, dice):
    if dice.random() < 0.03:
        return dice.choice(ODD + KINDS)
    if isinstance(value, list):
        return [mangled(item, dice) for item in value]
    if isinstance(value, dict):
        odd = {dice.choice(KEYS): dice.choice(ODD + KINDS) for _ in range(3)}
        extra = {dice.choice(KEYS): dice.choice([odd, [odd]])} if dice.random() < 0.1 else {}
        return {key: mangled(item, dice) for key, item in value.items()} | extra
    return value


@every_api
def test_a_mangled_stream_gives_a_reply_that_can_be_sent_back_or_an_error(api):
    _, text = SERVERS[api].answer(Request("m", "", 0, [], [], {"stream": True}), ["So", Tool("a")])
    events = [json.loads(data) for data in EventDecoder().feed(text.encode()) if data != b"[DONE]"]
    outcomes = set()
    for seed in range(600):
        dice, reader = random.Random(seed), WIRES[api].reader(TERMS)
        try:
            for event in events:
                reader.feed(Fields(mangled(event, dice)))
            encode(WIRES[api].body(replace(HELLO, messages=(reader.reply(),)), TERMS))
            outcomes.add("reply")
        except Failure as failure:
            outcomes.add(classify(failure, "m", str).variant)
    assert outcomes >= {"reply", "NetworkError", "StreamError"}


def test_a_mangled_error_body_keeps_its_status():
    details = [{"retryDelay": "1s", "violations": [{"quotaId": "x"}]}]
    body = [{"error": {"message": "No", "code": 1, "details": details, "metadata": {"raw": ""}}}]
    texts = [json.dumps(mangled(body, random.Random(seed))) for seed in range(600)]
    for text in (*texts, "[" * 50_000, "9" * 5000):
        failure = Failure.of_response(429, {}, text.encode())
        assert classify(failure, "m", str).variant == "ModelThrottled"


@given(st.sampled_from(["\n", "\r\n", "\r"]), st.sets(st.integers(1, 70)))
def test_events_are_the_same_wherever_the_bytes_are_cut(newline, cuts):
    text = "\ufeffdata: é\u2028x\n\n: ping\n\nevent: e\ndata:a\ndata:b\n\n"
    stream, decoder, edges = text.replace("\n", newline).encode(), EventDecoder(), sorted(cuts)
    pieces = (stream[a:b] for a, b in zip([0, *edges], [*edges, None], strict=True))
    assert [e.decode() for piece in pieces for e in decoder.feed(piece)] == ["é\u2028x", "a\nb"]


@pytest.mark.timeout(20)
def test_long_streams_are_read_in_linear_time():
    """Copying all that came before at each piece would move 100 GB in each of the four."""
    piece, count = "x" * 2000, 10_000
    call = {"index": 0, "function": {"arguments": piece}}
    detail = {"type": "reasoning.text", "text": piece}
    event = Fields(chunk(content=piece, tool_calls=[call], reasoning_details=[detail]))
    decoder, reader = EventDecoder(), WIRES[CHAT].reader(TERMS)
    for _ in range(count):
        decoder.feed(piece.encode())
        reader.feed(event)
    reader.feed(Fields(chunk("stop")))
    assert len(reader.reply().tool_uses[0].arguments) == len(piece) * count
