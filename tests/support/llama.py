"""A real llama.cpp server on loopback, from what `make test-llama` puts in .llama/."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

INSTALLED = Path(__file__).parents[2] / ".llama"
MODEL = "smollm2"
WINDOW = 1024
START_SECONDS = 60


@contextmanager
def llama_server(folder: Path) -> Iterator[str]:
    """Yields the server's address once the model is loaded. Its log is kept in the folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        INSTALLED / "server" / "bin" / "llama-server",
        *("--model", INSTALLED / "model.gguf", "--alias", MODEL),
        *("--host", "127.0.0.1", "--port", str(port)),
        *("--ctx-size", str(WINDOW), "--parallel", "1", "--threads", "1"),
        # Always the likeliest token, so that a test can tell what the model was shown.
        *("--temp", "0"),
    ]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "OMP_NUM_THREADS": "1"}
    url = f"http://127.0.0.1:{port}"
    log = folder / "server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _is_ready(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"llama-server did not start:\n{log.read_text(errors='replace')}")
                time.sleep(0.1)
            yield url
        finally:
            server.kill()


def _is_ready(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False
