"""The providers that need no settings, and which of them this machine can use.

Start-up reads this module, so it imports nothing heavy and asks no server.
"""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from devloop_core.errors import Problem

Api = Literal["anthropic", "openai-chat", "openai-responses"]

KEY_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_API_KEY",
    "AZURE_OPENAI_AD_TOKEN",
    "AZURE_OPENAI_API_KEY",
    "CEREBRAS_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "COHERE_API_KEY",
    "DASHSCOPE_API_KEY",
    "DEEPSEEK_API_KEY",
    "FIREWORKS_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "GROQ_API_KEY",
    "HF_TOKEN",
    "LLAMA_API_KEY",
    "MISTRAL_API_KEY",
    "MOONSHOT_API_KEY",
    "OLLAMA_API_KEY",
    "OPENAI_ADMIN_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "PERPLEXITY_API_KEY",
    "TOGETHER_API_KEY",
    "VLLM_API_KEY",
    "XAI_API_KEY",
)
"""Variables that usually hold a provider's secret, to be kept from a model's shell."""

_OLLAMA_PORT = 11434
_OLLAMA_SERVICE_FOLDERS = ("/usr/share/ollama/.ollama/models", "/var/lib/ollama")


@dataclass(frozen=True, slots=True)
class Preset:
    """`base_url` is the usual one. `url()` also heeds the environment."""

    api: Api
    base_url: str
    key_variable: str | None
    default_model: str | None
    url_variable: str | None = None
    context_window: int | None = None
    window_variable: str | None = None

    def url(self, env: Mapping[str, str]) -> str:
        given = env.get(self.url_variable or "", "").strip()
        if given and self.url_variable == "OLLAMA_HOST":
            return _ollama_url(given)
        return given or self.base_url

    def key(self, env: Mapping[str, str]) -> str | None:
        return env.get(self.key_variable or "", "").strip() or None

    def window(self, env: Mapping[str, str]) -> int | None:
        given = env.get(self.window_variable or "", "").strip()
        return (int(given) if given.isdecimal() else 0) or self.context_window


PRESETS = {
    "anthropic": Preset(
        "anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        "claude-sonnet-5-6",
        url_variable="ANTHROPIC_BASE_URL",
        context_window=200_000,
    ),
    "openai": Preset(
        "openai-responses",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        "gpt-6.2-sol",
        url_variable="OPENAI_BASE_URL",
    ),
    "openrouter": Preset(
        "openai-chat",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "anthropic/claude-sonnet-4.6",
    ),
    "ollama": Preset(
        "openai-chat",
        f"http://127.0.0.1:{_OLLAMA_PORT}/v1",
        None,
        None,
        url_variable="OLLAMA_HOST",
        window_variable="OLLAMA_CONTEXT_LENGTH",
    ),
}


@dataclass(frozen=True, slots=True)
class Resolved:
    api: Api
    base_url: str
    model: str
    api_key_env: str | None
    context_window: int | None


def resolve(name: str, env: Mapping[str, str]) -> Resolved:
    """`name` is "PRESET/MODEL", or a preset alone for its default model."""
    prefix, _, model = name.partition("/")
    if (preset := PRESETS.get(prefix)) is None:
        raise Problem(f"There is no provider {prefix!r}.", f"Use one of {', '.join(PRESETS)}.")
    if not (chosen := model or preset.default_model or ollama_model(env)):
        raise Problem(f"No model was found for {prefix}.", f"Name one: {prefix}/MODEL.")
    url = preset.url(env)
    # A gateway at another address may need no key.
    variable = preset.key_variable if preset.key(env) or url == preset.base_url else None
    return Resolved(preset.api, url, chosen, variable, preset.window(env))


def detect(env: Mapping[str, str]) -> tuple[str, ...]:
    """Names such as "anthropic/MODEL" that should work as they are, hosted ones first."""
    names = [f"{name}/{p.default_model}" for name, p in PRESETS.items() if p.key(env)]
    if shutil.which("ollama", path=env.get("PATH", "")) and (model := ollama_model(env)):
        names.append(f"ollama/{model}")
    return tuple(names)


def ollama_model(env: Mapping[str, str]) -> str | None:
    """Of the models that Ollama has on disk, one made for code, or else the latest pulled."""
    if chosen := env.get("OLLAMA_MODELS"):
        folders = [chosen]
    else:
        folders = [f"{env.get('HOME', '')}/.ollama/models", *_OLLAMA_SERVICE_FOLDERS]
    for folder in folders:
        with suppress(OSError):
            if pulled := _pulled(Path(folder, "manifests")):
                return max(pulled, key=lambda name: ("code" in name.lower(), pulled[name], name))
    return None


def _pulled(manifests: Path) -> dict[str, float]:
    """When each local chat model was pulled."""
    models = {}
    for manifest in manifests.glob("*/*/*/[!.]*"):
        name = "/".join(manifest.relative_to(manifests).parts[:3])
        name = name.removeprefix("registry.ollama.ai/").removeprefix("library/")
        embeds = any(mark in name.lower() for mark in ("embed", "minilm", "bge-"))
        # A cloud model would send the code away, which is not what "local" promises.
        if manifest.is_file() and not embeds and not manifest.name.endswith("cloud"):
            models[f"{name}:{manifest.name}".removesuffix(":latest")] = manifest.stat().st_mtime
    return models


def _ollama_url(given: str) -> str:
    """OLLAMA_HOST is also the address to listen on, so any part of a URL may be missing."""
    scheme, _, rest = given.rpartition("://")
    address, slash, path = rest.rstrip("/").partition("/")
    if address.count(":") > 1 and not address.startswith("["):
        address = f"[{address}]"
    host, colon, port = address.rpartition(":")
    if not colon or address.endswith("]"):
        host, port = address, "" if scheme else str(_OLLAMA_PORT)
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
    address = f"{host}:{port}" if port else host
    return f"{scheme or 'http'}://{address}{slash}{path}".removesuffix("/v1") + "/v1"
