"""Records tests/agents/recorded/gemini/ from the real Gemini CLI and a scripted model.

python -m tests.agents.recorded.record_gemini [NAME...]
"""

import asyncio
import json
import re
import socket
import sys
import tempfile
import threading
from pathlib import Path

from devloop_core.agents.gemini.adapter import Gemini
from devloop_core.agents.program import EXIT_FILE
from devloop_core.agents.protocol import ERRORS_FILE, OUTPUT_FILE, PROMPT_FILE, Call
from tests.support.model_server import HttpError, ModelServer, Raw, Stop, Tool
from tests.support.model_wires import sse
from tests.support.programs import gemini_environment

RECORDED = Path(__file__).with_name("gemini")
MODEL = "gemini-2.5-pro"
HALF = sse({"candidates": [{"content": {"role": "model", "parts": [{"text": "Half"}]}}]})
NOISE = "401 @upstash/ratelimit: 5-hour limit\n"
NOISE += "Attempt 2 failed with status 500. Retrying with backoff..."
DENY_SHELL = '[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 100\n'


def quota(message, kind, **detail):
    details = [{"@type": f"type.googleapis.com/google.rpc.{kind}", **detail}]
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Raw(json.dumps({"error": error}), 429, "application/json")


def shell(command):
    return Tool("run_shell_command", command=command)


SCRIPTS = {
    "success": [
        ["Let me ", "look.", shell(f"echo '{NOISE}'")],
        Tool("write_file", file_path="a.txt", content="one\n"),
        ["All ", "done.\n\nIt ", "works."],
    ],
    "denied": [shell("touch a"), Tool("glob", pattern="*"), shell("touch b"), "I cannot."],
    "denied_once": [shell("touch a"), "Done without."],
    "429_short": [quota("Quota exceeded.", "RetryInfo", retryDelay="3s")],
    "429_long": [quota("Quota exceeded.", "RetryInfo", retryDelay="3600s")],
    "429_bare": [HttpError(429)],
    "daily_quota": [quota("Quota exceeded.", "QuotaFailure", violations=[{"quotaId": "PerDay"}])],
    "usage_limit": [
        quota(
            "You have exhausted your capacity on this model. Your quota will reset after 2h3m4s.",
            "ErrorInfo",
            reason="QUOTA_EXHAUSTED",
            domain="cloudcode-pa.googleapis.com",
        )
    ],
    "no_credit": [HttpError(402, "Your prepayment credits are depleted.")],
    "401": [HttpError(401)],
    "404": [HttpError(404)],
    "500": [HttpError(500)],
    "503": [HttpError(503, "The model is overloaded. Please try again later.")],
    "overflow": [HttpError(400, "The input exceeds the maximum number of tokens allowed (8).")],
    "filtered": [[Stop("refusal")]],
    "unfinished": [Raw(HALF)],
    "dropped": [],
    "stalled": [],
    "refused": [],
    "no_login": [],
}


def break_off(listener, stalls):
    """Answers one request with the start of a stream."""
    with listener.accept()[0] as peer:
        peer.settimeout(1)
        try:
            while peer.recv(1 << 20):
                pass
        except TimeoutError:
            peer.sendall(f"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n{HALF}".encode())
        peer.settimeout(None)
        if stalls:
            peer.recv(1)


def record(name, scratch):
    answers = SCRIPTS[name]
    home, tree, folder = (scratch / part for part in ("home", "tree", "call"))
    for path in (home / ".gemini" / "policies", tree, folder):
        path.mkdir(parents=True)
    (folder / PROMPT_FILE).write_text("Do the step.")
    with (
        ModelServer(lambda request: answers[min(request.turn, len(answers) - 1)]) as server,
        socket.socket() as bare,
    ):
        bare.bind(("127.0.0.1", 0))
        url = server.url if answers else f"http://127.0.0.1:{bare.getsockname()[1]}"
        env = gemini_environment(url, home) | {"TMPDIR": str(scratch)}
        if name in ("dropped", "stalled"):
            bare.listen()
            threading.Thread(target=break_off, args=(bare, name == "stalled"), daemon=True).start()
        if name == "no_login":
            del env["GEMINI_API_KEY"]
        if name.startswith("denied"):
            (home / ".gemini" / "policies" / "deny.toml").write_text(DENY_SHELL)
        call = Call("developer", tree, folder, env, 20 if name == "stalled" else 90, 90)
        reply = asyncio.run(Gemini(model=MODEL).run(call))
    print(name, len(server.requests), reply)
    files = (OUTPUT_FILE, ERRORS_FILE)
    recording = {file: scrubbed((folder / file).read_text(), scratch) for file in files}
    recording["exit"] = json.loads((folder / EXIT_FILE).read_text()) | {"seconds": 0}
    (RECORDED / f"{name}.json").write_text(json.dumps(recording, indent=1) + "\n")


def scrubbed(text, scratch):
    for pattern, neutral in {
        re.escape(str(scratch)): "/scratch",
        r"(?m)^ +at .*?( \{)?$": r"    at …\1",
        r"(    at …\n)+(?=    at )": "",
        r'"timestamp":"[^"]*",': "",
        r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}": "session-1",
        r"\d{4}-\d\d-\d\dT[\d-]+Z": "TIME",
        r"(127\.0\.0\.1:|port: )\d+": r"\g<1>1",
    }.items():
        text = re.sub(pattern, neutral, text)
    ids = dict.fromkeys(re.findall(r'"tool_id":"([^"]*)"', text))
    for number, identifier in enumerate(ids, 1):
        text = text.replace(identifier, f"tool-{number}")
    return text.splitlines()


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SCRIPTS:
        with tempfile.TemporaryDirectory() as temporary:
            record(chosen, Path(temporary))
