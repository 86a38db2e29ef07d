"""Where requests go, and the key that goes there and nowhere else."""

import ipaddress
import json
from urllib.parse import quote

import httpx

from devloop_core.assistant.providers.presets import Api
from devloop_core.errors import Problem, StreamError

_PATHS: dict[Api, str] = {
    "anthropic": "/v1/messages",
    "openai-chat": "/chat/completions",
    "openai-responses": "/responses",
}
_AZURE = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")


class Endpoint:
    def __init__(self, api: Api, base_url: str, key: str | None) -> None:
        self._api = api
        self._key = (key or "").strip()
        self.url = _join(base_url, _PATHS[api])

    def __str__(self) -> str:
        """Without the parts of a URL that may hold a secret."""
        return self.redact(str(self.url.copy_with(userinfo=b"", query=None, fragment=None)))

    @property
    def is_loopback(self) -> bool:
        try:
            address = ipaddress.ip_address(self.url.host)
        except ValueError:
            return f".{self.url.host}".rstrip(".").endswith(".localhost")
        return address.is_loopback or address.is_unspecified

    @property
    def is_azure(self) -> bool:
        return self.url.host.endswith(_AZURE)

    def headers(self) -> dict[str, str]:
        # Left to the HTTP library, such a key would be quoted in its exception.
        if not (self._key.isascii() and self._key.isprintable()):
            raise StreamError(
                "The API key holds a line break or a character that is not ASCII.",
                "login",
                "Copy the key again, with nothing around it.",
            )
        headers = {"content-type": "application/json", "accept": "text/event-stream"}
        if self._api == "anthropic":
            headers["anthropic-version"] = "2023-06-01"
            name, value = "x-api-key", self._key
        elif self.is_azure:
            name, value = "api-key", self._key
        else:
            name, value = "authorization", f"Bearer {self._key}"
        return headers | {name: value} if self._key else headers

    def redact(self, text: str) -> str:
        """`text` without the key, which some servers quote when they refuse it."""
        if self._key:
            escaped = json.dumps(self._key)[1:-1]
            encoded = quote(self._key, safe="", errors="replace")
            for form in {self._key, escaped, escaped.replace("/", "\\/"), encoded}:
                text = text.replace(form, "[key]")
        return text


def _join(base_url: str, path: str) -> httpx.URL:
    """The query stays: Azure keeps its API version there."""
    try:
        base = httpx.URL(base_url.strip())
        # httpx escapes what cannot be in a host's name instead of refusing it.
        named = base.host and "%" not in base.host
        if base.scheme in ("http", "https") and named and 0 <= (base.port or 0) < 2**16:
            return base.copy_with(path=base.path.rstrip("/") + path)
    except (httpx.InvalidURL, ValueError):
        pass
    raise Problem(
        "The provider's base URL is not an HTTP address.",
        "Write it in full, such as https://example.com/v1.",
    )
