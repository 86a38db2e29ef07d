import asyncio
import socket

import pytest

from devloop_core import errors
from devloop_core.assistant import Agent, Backoff, Retry
from devloop_core.assistant.streaming import CacheHint, Notice, TextDelta
from tests.assistant.scripts import Script

QUICK = Backoff(first_wait=0.001)


async def test_passing_failures_are_retried_and_announced():
    script = Script(errors.ModelThrottled(), errors.NetworkError("reset"), "ok")
    events = [event async for event in Agent(script, retry=QUICK).prompt_stream("task")]
    assert [event.text for event in events if isinstance(event, Notice)] == [
        "The model is rate limited. Retry 1 in 0.0 s.",
        "Network failure: reset. Retry 2 in 0.0 s.",
    ]
    assert events[-1].text == "ok"


@pytest.mark.parametrize(
    ("error", "requests"),
    [
        (errors.ModelThrottled(), 4),
        (errors.ModelThrottled(retry_after=61), 1),
        (errors.StreamError("no credit", "billing"), 1),
        (errors.ContentFiltered(), 1),
        (errors.CacheMiss(), 1),
    ],
)
async def test_an_error_is_raised_as_it_is_when_retrying_is_no_use(error, requests):
    script = Script(error)
    with pytest.raises(errors.AgentError) as raised:
        await Agent(script, retry=QUICK).prompt("task")
    assert raised.value is error and len(script.requests) == requests


async def test_a_refused_connection_is_a_network_error():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        address = listener.getsockname()

    async def stream(request):
        yield await asyncio.open_connection(*address)

    with pytest.raises(errors.NetworkError) as raised:
        await Agent(stream, retry=QUICK).prompt("task")
    assert isinstance(raised.value.source, ConnectionRefusedError)


async def test_a_stream_that_stops_short_is_a_network_error():
    async def stream(request):
        yield TextDelta("half")

    with pytest.raises(errors.NetworkError, match="ended before"):
        await Agent(stream, retry=QUICK).prompt("task")


async def test_a_bug_in_a_stream_function_is_a_stream_error():
    with pytest.raises(errors.StreamError) as raised:
        await Agent(Script(KeyError("delta"))).prompt("task")
    assert isinstance(raised.value.source, KeyError)


async def test_an_abort_cuts_a_backoff_wait():
    agent = Agent(Script(errors.ModelThrottled(retry_after=50)))
    with pytest.raises(errors.Aborted):
        async with asyncio.timeout(10):
            async for _ in agent.prompt_stream("task"):
                asyncio.get_running_loop().call_later(0.02, agent.abort)


def test_waits_double_with_jitter_up_to_the_longest():
    backoff = Backoff(retries=9, longest_wait=10)
    for attempt, ceiling in [(1, 1), (2, 2), (3, 4), (9, 10)]:
        delays = {backoff.decide(errors.ModelThrottled(), attempt).delay for _ in range(20)}
        assert len(delays) > 1 and ceiling / 2 <= min(delays) <= max(delays) <= ceiling
    assert 7 <= backoff.decide(errors.NetworkError("busy", retry_after=7), 1).delay < 8


async def test_the_cache_state_is_reset_before_the_strategy_is_asked():
    seen = []

    class Stubborn:
        def decide(self, error, attempt):
            seen.append(agent.cache)
            return Retry(cache=CacheHint.READ)

    script = Script("one", errors.CacheMiss(), "two")
    agent = Agent(script, retry=Stubborn())
    await agent.prompt("first")
    await agent.prompt("second")
    assert seen == [CacheHint.WRITE]
    assert script.requests[2].cache is CacheHint.READ


async def test_backoff_can_retry_a_cache_miss_with_a_write_hint():
    script = Script("one", errors.CacheMiss(), "two")
    agent = Agent(script, retry=Backoff(retry_cache_miss=True))
    await agent.prompt("first")
    await agent.prompt("second")
    assert [request.cache.name for request in script.requests] == ["WRITE", "READ", "WRITE"]
