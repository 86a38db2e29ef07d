"""HTTP for one endpoint: a client for each event loop, and the events of a response."""

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator
from functools import cached_property

import httpx

from devloop_core import __version__
from devloop_core.assistant.providers.endpoint import Endpoint
from devloop_core.assistant.providers.failures import Failure
from devloop_core.errors import StreamError
from devloop_core.fields import Fields

# A model on a processor can read a long prompt for many minutes before it sends a byte.
TIMEOUT = httpx.Timeout(connect=15, read=1800, write=120, pool=None)
_LARGEST_ERROR = 64 * 1024

_Lease = AsyncGenerator[httpx.AsyncClient, None]


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._clients: dict[asyncio.AbstractEventLoop, tuple[httpx.AsyncClient, _Lease]] = {}

    async def events(self, body: bytes) -> AsyncGenerator[Fields, None]:
        """Post `body`. Raises `Failure` for an answer that is not a stream of events."""
        headers = self._endpoint.headers()
        client = await self._client()
        async with client.stream("POST", self._endpoint.url, content=body, headers=headers) as got:
            kind = got.headers.get("content-type", "").lower()
            streamed = not kind.startswith(("application/json", "text/html"))
            if not (got.is_success and streamed):
                raise Failure.of_response(got.status_code, got.headers, await _start(got))
            decoder = EventDecoder()
            async for chunk in got.aiter_bytes():
                for data in decoder.feed(chunk):
                    yield _parse(data)
            for data in decoder.feed(b"\n\n"):
                yield _parse(data)

    async def aclose(self) -> None:
        if held := self._clients.get(asyncio.get_running_loop()):
            await held[1].aclose()

    async def _client(self) -> httpx.AsyncClient:
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            lease = self._lease(loop)
            self._clients[loop] = (await anext(lease), lease)
        return self._clients[loop][0]

    async def _lease(self, loop: asyncio.AbstractEventLoop) -> _Lease:
        """Sockets belong to one loop. A loop that ends closes its generators, and so these."""
        try:
            client = httpx.AsyncClient(
                headers={"user-agent": f"devloop-tui/{__version__}"},
                timeout=TIMEOUT,
                verify=self._tls,
                follow_redirects=False,
                trust_env=not self._endpoint.is_loopback,
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            # Only its type is told, since a proxy's URL may hold a password.
            raise StreamError(
                f"The proxy or certificate settings cannot be used ({type(error).__name__}).",
                remedy="Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE. SOCKS needs httpx[socks].",
            ) from None
        try:
            yield client
        finally:
            del self._clients[loop]
            await client.aclose()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        if self._endpoint.url.scheme == "https":
            return httpx.create_ssl_context()
        # Loading the certificates is slow, and plain HTTP needs none.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class EventDecoder:
    """The data of server-sent events, from bytes that are cut anywhere.

    It also passes on two things that a strict reader would drop, and with them the cause of a
    failure: llama.cpp's `error:` field and Ollama's bare line of JSON.
    """

    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._after_return = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk.endswith(b"\r")
        events = []
        for piece in chunk.splitlines(keepends=True):
            self._line += piece
            if piece.endswith((b"\n", b"\r")):
                line = bytes(self._line).removeprefix(b"\xef\xbb\xbf").strip()
                self._line.clear()
                if event := self._take(line):
                    events.append(event)
        return events

    def _take(self, line: bytes) -> bytes:
        name, _, value = line.partition(b":")
        if name == b"data":
            self._data.append(value)
        elif name == b"error":
            return b'{"error":%b}' % value
        elif name == b'{"error"':
            return line
        elif not line:
            data, self._data = self._data, []
            return b"\n".join(data).strip()
        return b""


def _parse(data: bytes) -> Fields:
    if data == b"[DONE]":
        return Fields({"type": "done"})
    try:
        return Fields(json.loads(data.decode(errors="replace")))
    except (ValueError, RecursionError):
        # Skipping it would pass off a reply with a hole in it as whole.
        raise Failure("Part of the reply arrived damaged.", "broken_stream") from None


async def _start(response: httpx.Response) -> bytes:
    """Enough of a body to tell what went wrong. The status still tells if it breaks off."""
    body = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) >= _LARGEST_ERROR:
                break
    except httpx.RequestError:
        if response.is_success:
            raise
    return bytes(body[:_LARGEST_ERROR])
