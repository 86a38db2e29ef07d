"""A small ACP agent. Its prompt is Python that calls the functions here to play the turn.

Its arguments are traits: "forgetful" cannot load sessions, "older" lists its models the old way.
"""

import json
import sys

TRAITS = sys.argv[1:]
MODELS = ("small", "large")
state = {"model": "small"}


class Refusal(Exception):
    """Answers the request with a JSON-RPC error: a code, a message and perhaps data."""


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    params = {"sessionId": "s1", "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def tool(id, kind, output, status="completed", **input):
    update("tool_call", toolCallId=id, kind=kind, title="A tool", rawInput={"cwd": "."})
    update("tool_call_update", toolCallId=id, status="in_progress", rawInput=input)
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    update("tool_call_update", toolCallId=id, status=status, content=content)


def ask(method, **params):
    send(id="question", method=method, params={"sessionId": "s1", **params})
    return json.loads(sys.stdin.readline())


def permission(kind, options=("allow_always", "allow_once", "reject_always", "reject_once")):
    update("tool_call", toolCallId=kind, kind=kind, title="A tool")
    offered = [{"optionId": f"id-{one}", "name": one, "kind": one} for one in options]
    answer = ask("session/request_permission", toolCall={"toolCallId": kind}, options=offered)
    return answer["result"]["outcome"].get("optionId", "cancelled")


def session():
    if "older" in TRAITS:
        models = [{"modelId": model} for model in MODELS]
        return {"models": {"currentModelId": "small", "availableModels": models}}
    groups = [{"group": "all", "options": [{"value": model} for model in MODELS]}]
    option = {"id": "m", "category": "model", "currentValue": "small", "options": groups}
    return {"configOptions": [option]}


def answer(method, params):
    match method:
        case "initialize":
            state["client"] = params["clientCapabilities"]
            capabilities = {"loadSession": "forgetful" not in TRAITS}
            return {"protocolVersion": 1, "agentCapabilities": capabilities}
        case "session/new":
            return {"sessionId": "s1", **session()}
        case "session/load" if params["sessionId"] == "s1":
            state["loaded"] = True
            say("History.")
            return session()
        case "session/set_config_option" if params["configId"] == "m" and "older" not in TRAITS:
            state["model"] = params["value"]
            return session()
        case "session/set_model" if "older" in TRAITS:
            state["model"] = params["modelId"]
            return {}
        case "session/prompt":
            result = {"stopReason": "end_turn"}
            exec(params["prompt"][0]["text"], globals() | {"result": result})
            return result
    raise Refusal(-32002, "Resource not found")


if __name__ == "__main__":
    print("A banner, which is not JSON.", flush=True)
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            try:
                send(id=request["id"], result=answer(request["method"], request["params"]))
            except Refusal as refusal:
                error = dict(zip(("code", "message", "data"), refusal.args, strict=False))
                send(id=request["id"], error=error)
