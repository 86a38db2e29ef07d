import os
import subprocess
import sys

import pytest

from devloop_core.assistant.providers.presets import KEY_VARIABLES, PRESETS, detect
from devloop_core.assistant.providers.provider import Provider
from devloop_core.errors import Problem
from tests.assistant.providers.asking import reply


@pytest.fixture
def ollama(tmp_path):
    """Gives the environment of a machine that pulled these models, in this order."""

    def install(*models):
        (tmp_path / "ollama").touch(0o755)
        for age, model in enumerate(models):
            manifest = tmp_path / "manifests" / model.replace("~", "registry.ollama.ai/library")
            manifest.parent.mkdir(parents=True)
            manifest.touch()
            os.utime(manifest, (age, age))
        return {"PATH": str(tmp_path), "OLLAMA_MODELS": str(tmp_path)}

    return install


def test_keys_are_detected_unless_blank():
    env = {"OPENROUTER_API_KEY": "k", "OPENAI_API_KEY": " ", "ANTHROPIC_API_KEY": "k"}
    models = [Provider.preset(name, env).model for name in detect(env)]
    assert models == [PRESETS["anthropic"].default_model, PRESETS["openrouter"].default_model]


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ((), ()),
        (("~/nomic-embed-text/latest", "~/big/120b-cloud"), ()),
        (("~/old/8b", "~/new/latest"), ("ollama/new",)),
        (("~/qwen3-coder/30b", "~/new/latest"), ("ollama/qwen3-coder:30b",)),
        (("example.com/me/mine/q4",), ("ollama/example.com/me/mine:q4",)),
    ],
)
def test_ollamas_model_is_found_on_disk(ollama, models, expected):
    env = ollama(*models)
    assert detect(env) == expected
    assert detect(env | {"PATH": ""}) == ()


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        (":9", "http://127.0.0.1:9/v1"),
        ("box:9", "http://box:9/v1"),
        ("::1", "http://[::1]:11434/v1"),
        ("[::]:9", "http://[::1]:9/v1"),
        ("https://box/llm/v1/", "https://box/llm/v1"),
    ],
)
def test_ollama_host_may_lack_any_part(host, url):
    assert PRESETS["ollama"].url({"OLLAMA_HOST": host}) == url


@pytest.mark.parametrize(
    ("name", "path", "keys"),
    [
        ("anthropic", "/v1/messages", ["ANTHROPIC_API_KEY"]),
        ("openai", "/v1/responses", ["OPENAI_API_KEY"]),
        ("ollama", "/v1/chat/completions", []),
    ],
)
async def test_a_preset_follows_its_url_variable_with_only_its_own_key(serve, name, path, keys):
    server = serve("Done.")
    env = {variable: f"<{variable}>" for variable in KEY_VARIABLES}
    env |= {"ANTHROPIC_BASE_URL": server.url, "OLLAMA_HOST": server.url}
    env |= {"OPENAI_BASE_URL": f"{server.url}/v1"}
    await reply(Provider.preset(f"{name}/vendor/model", env))
    (sent,) = server.requests
    assert (sent.path, sent.model) == (path, "vendor/model")
    assert [each for each in KEY_VARIABLES if f"<{each}>" in str(sent.headers)] == keys


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("openai/m", "Set OPENAI_API_KEY"), ("nobody/m", "openrouter"), ("ollama", "ollama/MODEL")],
)
def test_a_preset_that_cannot_work_says_why(ollama, name, remedy):
    with pytest.raises(Problem, match=remedy):
        Provider.preset(name, ollama())


def test_presets_load_no_heavy_library():
    code = "import sys, devloop_core.assistant.providers.presets; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"httpx", "pydantic"}.isdisjoint(loaded)
