"""One turn with an ACP agent: greet it, open a session, choose the model and prompt.

Messages are read as `Fields`, not as the package's models: agents are ahead of and behind its
schema, and one odd field must not cost a turn's work.
"""

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from devloop_core.agents.acp import errors as acp_errors
from devloop_core.agents.acp.channel import Channel
from devloop_core.agents.acp.turn import Turn
from devloop_core.agents.acp.usage import Meter
from devloop_core.agents.in_process import Progress
from devloop_core.agents.protocol import PROMPT_FILE, Call
from devloop_core.errors import StreamError
from devloop_core.fields import Fields

# We would read, write and run these for the agent outside its sandbox.
_CAPABILITIES = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
_MODELS_SHOWN = 20


async def converse(channel: Channel, call: Call, model: str | None, progress: Progress) -> None:
    """Raises an AgentError, or ConnectionError if the program ended first."""
    session = _Session(channel, call, progress)
    async with session.connection:
        try:
            await session.take_turn(model)
        except RequestError as error:
            failure = acp_errors.of_request(error.code, str(error), error.data, progress.model)
            raise failure from error


class _Session:
    def __init__(self, channel: Channel, call: Call, progress: Progress) -> None:
        self._call = call
        self._progress = progress
        self._meter = Meter(call.conversation)
        self._id = self._meter.session
        self._can_load = False
        self._turn: Turn | None = None
        self.connection = Connection(self._hear, channel)

    async def take_turn(self, model: str | None) -> None:
        await self._greet()
        await self._choose(model, await self._open())
        # Not before now, because loading a session replays its history.
        self._turn = Turn(self._progress, read_only=self._call.read_only)
        self._progress.usage = self._meter.usage
        self._remember()
        prompt = [{"type": "text", "text": (self._call.folder / PROMPT_FILE).read_text("utf-8")}]
        answer = await self._ask("session/prompt", sessionId=self._id, prompt=prompt)
        self._meter.close(answer)
        self._remember()
        self._progress.narration.end_line()
        if error := acp_errors.of_stop(answer.text("stopReason")):
            raise error

    async def _greet(self) -> None:
        agent = await self._ask(
            "initialize", protocolVersion=PROTOCOL_VERSION, clientCapabilities=_CAPABILITIES
        )
        if (version := agent.count("protocolVersion")) != PROTOCOL_VERSION:
            cause = f"The agent speaks version {version} of ACP, not {PROTOCOL_VERSION}."
            raise StreamError(cause, remedy="Use a release of it that speaks that version.")
        self._can_load = agent.child("agentCapabilities").flag("loadSession")

    async def _open(self) -> Fields:
        place = {"cwd": str(self._call.tree.absolute()), "mcpServers": []}
        if not self._call.conversation:
            session = await self._ask("session/new", **place)
            self._id = session.text("sessionId")
            return session
        if not self._can_load:
            raise StreamError("The agent cannot go on with an earlier conversation.")
        try:
            return await self._ask("session/load", sessionId=self._id, **place)
        except RequestError as error:
            raise StreamError(f"The conversation could not be loaded: {error}") from error

    async def _choose(self, model: str | None, session: Fields) -> None:
        """The model is one of the session's options, or in older agents a list of its own."""
        options = session.children("configOptions")
        option = next((o for o in options if "model" in (o.text("category"), o.text("id"))), None)
        older = session.child("models")
        current = option.text("currentValue") if option else older.text("currentModelId")
        self._progress.model = model or current or None
        if not model or model == current:
            return
        if option:
            groups = option.children("options")
            offered = [o.text("value") for g in groups for o in g.children("options") or [g]]
            method, choice = "set_config_option", {"configId": option.text("id"), "value": model}
        else:
            offered = [one.text("modelId") for one in older.children("availableModels")]
            method, choice = "set_model", {"modelId": model}
        if model not in offered:
            remedy = (
                f"Choose from {', '.join(offered[:_MODELS_SHOWN])}."
                if offered
                else "It has no choice of model over ACP, so name the model in its `command`."
            )
            raise StreamError(f'The agent does not offer the model "{model}".', remedy=remedy)
        await self._ask(f"session/{method}", sessionId=self._id, **choice)

    def _remember(self) -> None:
        self._progress.save_used(self._call)
        if self._can_load:
            self._progress.conversation = self._meter.conversation(self._id)

    async def _ask(self, method: str, **params: object) -> Fields:
        return Fields(await self.connection.send_request(method, params))

    async def _hear(self, method: str, params: object, is_notification: bool) -> object:
        message = Fields(params)
        if method == "session/request_permission":
            choice = self._turn.permit(message) if self._turn else None
            if choice is None:
                return {"outcome": {"outcome": "cancelled"}}
            return {"outcome": {"outcome": "selected", "optionId": choice}}
        if not is_notification:
            raise RequestError.method_not_found(method)
        if method == "session/update" and self._turn and message.text("sessionId") == self._id:
            update = message.child("update")
            if update.text("sessionUpdate") == "usage_update":
                self._meter.update(update)
                self._remember()
            else:
                self._turn.update(update)
        return None
