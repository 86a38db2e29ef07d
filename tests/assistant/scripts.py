"""Scripted models, which refuse a history that a provider would refuse."""

import asyncio
import json
import subprocess
from itertools import count

from devloop_core.assistant import Agent
from devloop_core.assistant.messages import AssistantMessage, Text, ToolMessage, ToolUse
from devloop_core.assistant.streaming import TextDelta

_ids = count()


def use(name, **arguments):
    return ToolUse(f"call-{next(_ids)}", name, json.dumps(arguments))


def calls(*parts, **fields):
    return AssistantMessage(parts, **fields)


def assert_valid(messages):
    unanswered = []
    for message in messages:
        if isinstance(message, ToolMessage):
            assert unanswered[:1] == [message.id]
            unanswered.pop(0)
            continue
        assert not unanswered
        if isinstance(message, AssistantMessage):
            assert message.parts
            unanswered = [one.id for one in message.tool_uses]
    assert not unanswered


class Script:
    """Each step is a text, a reply, an error to raise or an event to wait for. The last repeats."""

    def __init__(self, *steps):
        self.steps = list(steps)
        self.requests = []
        self.open_streams = 0

    async def __call__(self, request):
        assert_valid(request.messages)
        self.requests.append(request)
        step = self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]
        self.open_streams += 1
        try:
            if isinstance(step, Exception):
                raise step
            if isinstance(step, asyncio.Event):
                yield TextDelta("wait")
                await step.wait()
                step = "waited"
            if isinstance(step, str):
                yield TextDelta(step)
                step = calls(Text(step))
            yield step
        finally:
            self.open_streams -= 1


async def answer(tools, tool_use, **options):
    """What a model is told after it asks for this."""
    agent = Agent(Script(calls(tool_use), "done"), tools=tools, **options)
    await agent.prompt("task")
    return agent.messages[2]


def git(root, *arguments):
    subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
