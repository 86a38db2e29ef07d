"""A model behind an HTTP API, as a stream function."""

import asyncio
import os
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from dataclasses import asdict

import httpx

from devloop_core.assistant.providers import anthropic, openai_chat, openai_responses
from devloop_core.assistant.providers.classification import classify
from devloop_core.assistant.providers.connection import Connection
from devloop_core.assistant.providers.endpoint import Endpoint
from devloop_core.assistant.providers.failures import Failure
from devloop_core.assistant.providers.presets import Api, resolve
from devloop_core.assistant.providers.terms import DEFAULT_MAX_TOKENS, Terms
from devloop_core.assistant.providers.truncation import TruncationWatch
from devloop_core.assistant.providers.wire import Wire, encode
from devloop_core.assistant.streaming import Chunk, Request, TextDelta
from devloop_core.errors import AgentError, NetworkError, Problem
from devloop_core.fields import Fields

WIRES: dict[Api, Wire] = {
    "anthropic": anthropic.WIRE,
    "openai-chat": openai_chat.WIRE,
    "openai-responses": openai_responses.WIRE,
}
_CORRECTIONS = 6
_DRAIN_SECONDS = 0.5


class Provider:
    """A `StreamFn`. Settings that cannot work raise `Problem`, and a call raises `AgentError`.

    It never sends a request twice. It does send a corrected one if the server, before any text,
    objects to a setting such as `max_tokens`.
    """

    def __init__(
        self,
        *,
        api: Api,
        base_url: str,
        model: str,
        api_key: str | None = None,
        max_tokens: int | None = None,
        context_window: int | None = None,
    ) -> None:
        if api not in WIRES:
            raise Problem(f"There is no API called {api!r}.", f"Use one of {', '.join(WIRES)}.")
        self.api = api
        self.model = model
        self.context_window = context_window
        self._endpoint = Endpoint(api, base_url, api_key)
        self._connection = Connection(self._endpoint)
        self._watch = TruncationWatch(model) if api == "openai-chat" else None
        # Several servers count the cap against the window, so the default leaves the prompt room.
        room = max(context_window // 4, 256) if context_window else DEFAULT_MAX_TOKENS
        self._terms = Terms(model, max_tokens or min(room, DEFAULT_MAX_TOKENS))

    @classmethod
    def preset(cls, name: str, env: Mapping[str, str] | None = None) -> "Provider":
        """`name` is "PRESET/MODEL", or a preset alone for its default model."""
        env = os.environ if env is None else env
        settings = asdict(resolve(name, env))
        variable = settings.pop("api_key_env")
        key = env.get(variable or "", "").strip() or None
        if variable and not key:
            raise Problem(f"There is no API key for {name}.", f"Set {variable}.")
        return cls(**settings, api_key=key)

    def __repr__(self) -> str:
        return f"<Provider {self.model} at {self._endpoint}>"

    async def __call__(self, request: Request) -> AsyncGenerator[Chunk, None]:
        terms, corrections, spoke = self._terms, 0, False
        error: AgentError | None = None
        while error is None:
            try:
                async with aclosing(self._ask(request, terms)) as chunks:
                    async for chunk in chunks:
                        spoke = True
                        yield chunk
                return
            except Failure as failure:
                may_correct = not spoke and corrections < _CORRECTIONS
                if may_correct and (corrected := self._correct(terms, failure, request)):
                    terms, corrections = corrected, corrections + 1
                else:
                    error = classify(failure, self.model, self._endpoint.redact)
            except (httpx.RequestError, OSError) as cause:
                error = self._unreachable(cause)
        # Raised out here, it has no context: the original holds the request, and so the key.
        raise error

    async def aclose(self) -> None:
        """Close this event loop's connection. A later call opens a new one."""
        await self._connection.aclose()

    async def _ask(self, request: Request, terms: Terms) -> AsyncGenerator[Chunk, None]:
        wire = WIRES[self.api]
        reader = wire.reader(terms)
        async with aclosing(self._connection.events(encode(wire.body(request, terms)))) as events:
            async for event in events:
                if text := reader.feed(event):
                    yield TextDelta(text)
                if reader.ended:
                    await _drain(events)
                    break
        reply = reader.reply()
        if self._watch and (notice := self._watch.check(request, reply.usage)):
            yield notice
        yield reply

    def _correct(self, terms: Terms, failure: Failure, request: Request) -> Terms | None:
        if amended := terms.amended(failure, request):
            self._terms = self._terms.amended(failure, request) or self._terms
            return amended
        return terms.squeezed(failure)

    def _unreachable(self, cause: httpx.RequestError | OSError) -> NetworkError:
        said = self._endpoint.redact(str(cause)) or type(cause).__name__
        kind = type(cause) if isinstance(cause, httpx.RequestError) else ConnectionError
        error = NetworkError(kind(f"{self._endpoint}: {said}"))
        if "CERTIFICATE_VERIFY_FAILED" in said:
            error.remedy = "If you trust this server, put its certificate in SSL_CERT_FILE."
        elif self._endpoint.is_loopback and isinstance(cause, httpx.ConnectError):
            error.remedy = "Start the model's server (such as `ollama serve`), or correct its URL."
        return error


async def _drain(events: AsyncGenerator[Fields, None]) -> None:
    """A connection is used again only if its response was read to the end."""
    with suppress(Failure, httpx.RequestError, OSError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            async for _ in events:
                pass
