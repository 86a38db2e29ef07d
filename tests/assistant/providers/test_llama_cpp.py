"""The provider and the agent against a real llama.cpp server and a real, very small model."""

import os
from contextlib import aclosing

import pytest

from devloop_core.assistant import Agent
from devloop_core.assistant.messages import AssistantMessage, Text, UserMessage
from devloop_core.assistant.providers.provider import Provider
from devloop_core.assistant.streaming import Request, TextDelta
from devloop_core.errors import ContextWindowOverflow
from tests.support.llama import MODEL, WINDOW, llama_server

pytestmark = pytest.mark.skipif(
    not os.environ.get("DEVLOOP_TEST_LLAMA"),
    reason="needs a real llama.cpp server and a model: run `make test-llama`",
)

SYSTEM = "Answer in one short sentence."
QUESTION = "What is the capital of France?"
OVERSIZED = "word " * (2 * WINDOW)
MAX_TOKENS = 32


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama")) as url:
        yield url


@pytest.fixture
async def provider(server):
    # It is not told the window, so only the server can say what does not fit.
    made = Provider(api="openai-chat", base_url=f"{server}/v1", model=MODEL, max_tokens=MAX_TOKENS)
    async with aclosing(made):
        yield made


async def ask(provider, text):
    return [chunk async for chunk in provider(Request(SYSTEM, (UserMessage(text),)))]


async def test_text_streams_in_several_deltas_with_usage(provider):
    *deltas, reply = await ask(provider, QUESTION)

    assert len(deltas) > 2
    assert all(isinstance(delta, TextDelta) for delta in deltas)
    assert "".join(delta.text for delta in deltas) == reply.text
    assert "Paris" in reply.text
    assert reply.stop == "end"
    assert not reply.usage.estimated
    assert reply.usage.input_tokens > 0
    assert len(deltas) <= reply.usage.output_tokens < MAX_TOKENS


async def test_a_repeated_prompt_counts_as_cached_and_only_once(provider):
    first = (await ask(provider, "Which planet is the largest?"))[-1].usage
    again = (await ask(provider, "Which planet is the largest?"))[-1].usage

    assert again.cached_tokens > first.cached_tokens
    assert again.input_tokens + again.cached_tokens == first.input_tokens + first.cached_tokens


async def test_an_oversized_prompt_is_an_overflow(provider):
    with pytest.raises(ContextWindowOverflow) as raised:
        await ask(provider, OVERSIZED)

    assert raised.value.model == MODEL


async def test_the_agent_compacts_an_overlong_history_and_gets_an_answer(provider):
    history = []
    for number in range(60):
        history += [
            UserMessage(f"What number comes after {number}?"),
            AssistantMessage((Text(f"The number after {number} is {number + 1}."),)),
        ]
    with pytest.raises(ContextWindowOverflow):
        await anext(provider(Request(SYSTEM, tuple(history))))
    agent = Agent(provider, system=SYSTEM, messages=history)

    reply = await agent.prompt(QUESTION)

    assert "Paris" in reply.text
    assert len(agent.messages) < len(history)
    assert agent.messages[0] == history[0]
    assert agent.messages[-3:] == (history[-1], UserMessage(QUESTION), reply)


async def test_the_agent_gives_up_when_the_task_itself_does_not_fit(provider):
    agent = Agent(provider, system=SYSTEM)

    with pytest.raises(ContextWindowOverflow) as raised:
        await agent.prompt(OVERSIZED)

    assert raised.value.model == MODEL
    assert agent.messages == (UserMessage(OVERSIZED),)
