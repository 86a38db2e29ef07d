"""Codex, run with `codex exec`."""

from collections.abc import Iterator, Mapping
from itertools import islice

from devloop_core.agents.codex import errors as codex_errors
from devloop_core.agents.codex import stream as codex_stream
from devloop_core.agents.codex.home import CodexHome
from devloop_core.agents.entries import Said
from devloop_core.agents.lines import last_lines, open_output
from devloop_core.agents.program import Program
from devloop_core.agents.protocol import OUTPUT_FILE, Account, Call, Reply
from devloop_core.errors import AgentError, StreamError
from devloop_core.fields import Fields
from devloop_core.loop.values import Usage
from devloop_core.processes.access import Access
from devloop_core.processes.supervision import Exit

# Unlike `--disable`, a setting is accepted by versions that do not know it.
_UNATTENDED = ("features.unbounded_connection_retries=false", 'approval_policy="never"')
# Before a retry of the stream it would sit out a Retry-After of any length.
_RETRIES = {"request_max_retries": 1, "stream_max_retries": 0}
_SANDBOX = ("--sandbox", "-s")
_BYPASS = ("--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me")

_CLOSING = ("turn.completed", "turn.failed")
_CLOSING_LINES = 400
_CLOSING_BYTES = 32 * 1024 * 1024
_OPENING_BYTES = 64 * 1024


class Codex(Program):
    format = "codex"
    default_command = ("codex",)
    install_remedy = (
        "Install Codex with `npm install -g @openai/codex`, "
        "or correct `command` in the agent's settings."
    )
    has_own_sandbox = True
    key_variable = "CODEX_API_KEY"

    def arguments(self, call: Call) -> list[str]:
        settings = [*_UNATTENDED, *_fewer_retries(call.env)]
        if call.sandbox == "own":
            settings.append("sandbox_workspace_write.network_access=true")
        arguments = ["exec", "--json", "--skip-git-repo-check"]
        arguments += [word for setting in settings for word in ("-c", setting)]
        if self.model:
            arguments += ["--model", self.model]
        resume = ["resume", call.conversation] if call.conversation else []
        return [*arguments, *self._permissions(call), *resume, "-"]

    def _permissions(self, call: Call) -> list[str]:
        """The operator's flags may change what a developer can do, but not a reader."""
        others = [
            word
            for before, word in zip(("", *self.args), self.args, strict=False)
            if before not in _SANDBOX and not word.startswith(_SANDBOX + _BYPASS)
        ]
        if call.read_only and call.sandbox != "bubblewrap":
            # A command that one of its rules allows would run outside its sandbox.
            rules = [] if "--ignore-rules" in others else ["--ignore-rules"]
            return [*others, *rules, "--sandbox", "read-only"]
        if not call.read_only and len(others) < len(self.args):
            return list(self.args)
        mode = "workspace-write" if call.sandbox == "own" else "danger-full-access"
        return [*others, "--sandbox", mode]

    def account(self, env: Mapping[str, str]) -> Account:
        logged_in, billing = self._login(self.with_key(env))
        return Account(self.version(env), logged_in, billing, codex_errors.LOGIN)

    def _login(self, env: Mapping[str, str]) -> tuple[bool | None, str | None]:
        name, provider = CodexHome(env).provider()
        if variable := provider.text("env_key"):
            return (True, variable) if env.get(variable) else (False, None)
        if name != "openai" and not provider.flag("requires_openai_auth"):
            return None, f"Codex's provider {name}"
        if env.get(self.key_variable):
            return True, self.api_key_env or self.key_variable
        status = self.inquire(env, "login", "status")
        said = status.stdout + status.stderr if status else ""
        if status is None or status.returncode:
            return (False if "Not logged in" in said else None), None
        return True, "your ChatGPT subscription" if "ChatGPT" in said else "Codex's stored API key"

    def access(self, env: Mapping[str, str]) -> Access:
        return CodexHome(env).access()

    def has_finished(self, call: Call) -> bool:
        return bool(_closing(call))

    def conclude(self, call: Call, exit: Exit) -> Reply:
        closing = _closing(call)
        conversation = _conversation(call)
        turn = CodexHome(call.env).latest_turn(conversation) if conversation else None
        model = (turn and turn.model) or self.model
        usage = Usage()
        if turn:
            usage = _usage(turn.before, closing.child("usage") or turn.after)
        elif not call.conversation:
            usage = _usage(Fields(None), closing.child("usage"))

        error: AgentError | None = None
        if not closing:
            error = self.failure(call, exit, "before it gave a result")
            # Without any login it starts no turn, and says so on standard error only.
            if not conversation and "Not logged in" in str(error):
                error = StreamError("Codex is not logged in.", "login", codex_errors.LOGIN)
        elif closing.text("type") == "turn.failed":
            message = closing.child("error").text("message")
            error = codex_errors.of_failed_turn(message, model or "Codex's model")
        return Reply(call.final_message(_said(call)), usage, conversation, error, model=model)


def _fewer_retries(env: Mapping[str, str]) -> list[str]:
    """For a provider of the operator's own that sets none. A built-in one cannot be changed."""
    name, provider = CodexHome(env).provider()
    unset = [f"{key}={count}" for key, count in _RETRIES.items() if key not in provider.values]
    return [f"model_providers.{name}.{each}" for each in unset if provider and "." not in name]


def _latest_events(call: Call) -> Iterator[Fields]:
    lines = last_lines(call.folder / OUTPUT_FILE, _CLOSING_BYTES)
    return (Fields.parse(line) for _, line in islice(lines, _CLOSING_LINES))


def _closing(call: Call) -> Fields:
    """An `error` event is not one: it also announces retries that then succeed."""
    for event in _latest_events(call):
        if event.text("type") in _CLOSING:
            return event
        if event.text("type").startswith(("turn.", "item.")):
            break
    return Fields(None)


def _said(call: Call) -> list[str]:
    events = reversed(list(_latest_events(call)))
    return [e.text for event in events for e in codex_stream.entries(event) if isinstance(e, Said)]


def _conversation(call: Call) -> str | None:
    with open_output(call.folder / OUTPUT_FILE) as file:
        opening = map(Fields.parse, file.read(_OPENING_BYTES).splitlines())
    return next((name for event in opening if (name := event.text("thread_id"))), None)


def _usage(before: Fields, after: Fields) -> Usage:
    read, cached, written = (
        max(0, after.count(key) - before.count(key))
        for key in ("input_tokens", "cached_input_tokens", "output_tokens")
    )
    return Usage(max(0, read - cached), cached, written)
