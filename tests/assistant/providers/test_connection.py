"""Where the key goes, and how connections begin and end."""

import asyncio
import logging
import socket
import traceback
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx
import psutil
import pytest

from devloop_core.assistant.providers import connection
from devloop_core.assistant.providers.endpoint import Endpoint
from devloop_core.assistant.streaming import TextDelta
from devloop_core.errors import Problem
from tests.assistant.providers.asking import (
    ANTHROPIC,
    CHAT,
    HELLO,
    KEY,
    aimed,
    chunk,
    error,
    every_api,
    failure,
    http,
    reply,
)
from tests.support.model_server import HttpError, ModelServer, Raw
from tests.support.model_wires import sse

OPENING = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


@asynccontextmanager
async def stalling(text):
    """A server that sends this much, then nothing until the client leaves."""
    left = asyncio.Event()

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(text.encode())
        await reader.read()
        writer.close()
        left.set()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        await asyncio.wait_for(left.wait(), 5)


def assert_keyless(got):
    assert "0123456789" not in "".join(traceback.format_exception(got))
    assert got.__context__ is None


@every_api
async def test_the_key_goes_in_one_header_without_its_newline(serve, api):
    server = serve("Done.")
    await reply(aimed(api, server, api_key=f"{KEY}\n"))
    await reply(aimed(api, server, api_key=None))
    keyed, keyless = (request.headers.items() for request in server.requests)
    expected = ("x-api-key", KEY) if api == ANTHROPIC else ("authorization", f"Bearer {KEY}")
    assert keyed - keyless == {expected}


def test_azure_gets_its_own_header_and_keeps_its_query():
    azure = Endpoint(CHAT, "https://mine.openai.azure.com/openai/v1/?api-version=1", KEY)
    assert str(azure.url).endswith("/openai/v1/chat/completions?api-version=1")
    assert azure.headers()["api-key"] == KEY
    assert "authorization" not in azure.headers()


@pytest.mark.parametrize(
    "answer",
    [
        HttpError(401, f"Wrong key: {KEY}"),
        HttpError(429, "x" * 575 + f" {KEY} and more"),
        Raw(sse(error(KEY, code=500))),
        Raw('{"unknown": "' + KEY.replace("/", "\\/") + '"}', 400),
        http(400, {"error": {"code": "0123456789", "message": KEY}}),
    ],
)
async def test_a_key_that_the_server_quotes_is_in_no_error_or_log(serve, caplog, answer):
    caplog.set_level(logging.DEBUG)
    provider = aimed(CHAT, serve(answer))
    got = await failure(provider)
    assert_keyless(got)
    assert "[key]" in str(got)
    assert KEY not in f"{provider!r} {caplog.text}"


async def test_a_key_in_a_broken_response_is_in_no_error():
    async with stalling(f"{KEY}\r\n\r\n") as server:
        got = await failure(aimed(CHAT, server))
    assert isinstance(got.source, httpx.RemoteProtocolError)
    assert_keyless(got)


@pytest.mark.parametrize("key", [f"{KEY}…", f"{KEY}\nmore", f"{KEY}\udc80"])
async def test_a_mangled_key_is_neither_sent_nor_shown(serve, key):
    server = serve("Done.")
    got = await failure(aimed(CHAT, server, api_key=key))
    assert (got.reason, server.requests) == ("login", [])
    assert_keyless(got)


async def test_a_redirect_is_not_followed(serve):
    with ModelServer(lambda _: "Done.") as other:
        moved = Raw("", 307, headers={"Location": f"{other.url}/v1/messages"})
        got = await failure(aimed(ANTHROPIC, serve(moved)))
    assert (other.requests, "base URL" in got.remedy) == ([], True)


async def test_loopback_bypasses_a_proxy(serve, monkeypatch):
    with ModelServer(lambda _: "Proxied.") as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert (await reply(aimed(CHAT, serve("Direct.")))).text == "Direct."


@pytest.mark.parametrize("url", ["", "localhost:80/v1", "ftp://a", "http://[", "http://a:99999"])
def test_a_bad_url_is_refused_at_once(serve, url):
    with pytest.raises(Problem, match="base URL"):
        aimed(CHAT, serve(), base_url=url)


async def test_a_server_that_is_down_is_named_with_the_remedy():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        got = await failure(aimed(CHAT, SimpleNamespace(url=url)))
    assert got.is_retryable
    assert url in str(got)
    assert "Start the model's server" in got.remedy


@every_api
async def test_one_connection_serves_a_loop_until_it_is_closed(serve, api):
    server = serve("Done.")
    provider = aimed(api, server)
    await reply(provider)
    await reply(provider)
    await provider.aclose()
    await reply(provider)
    first, second, third = (request.port for request in server.requests)
    assert first == second != third


def test_each_blocking_call_may_have_its_own_loop_and_leaves_no_socket(serve):
    server = serve("Done.")
    provider = aimed(CHAT, server)
    assert [asyncio.run(reply(provider)).text for _ in range(2)] == ["Done."] * 2
    held = {each.laddr.port for each in psutil.Process().net_connections()}
    assert held.isdisjoint(request.port for request in server.requests)


async def test_text_comes_before_the_end_and_leaving_hangs_up():
    async with stalling(OPENING + sse(chunk(content="So"))) as server:
        stream = aimed(CHAT, server)(HELLO)
        assert await anext(stream) == TextDelta("So")
        await stream.aclose()


async def test_a_whole_reply_does_not_wait_for_a_server_that_lingers():
    async with stalling(OPENING + sse(chunk("stop", content="So")) + "data: [DONE]\n\n") as server:
        assert (await reply(aimed(CHAT, server))).text == "So"


async def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(connection, "TIMEOUT", httpx.Timeout(5, read=0.05))
    async with stalling(OPENING) as server:
        assert isinstance((await failure(aimed(CHAT, server))).source, httpx.ReadTimeout)
