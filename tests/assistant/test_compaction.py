import pytest
from hypothesis import given
from hypothesis import strategies as st

from devloop_core.assistant import Agent, Tool
from devloop_core.assistant.compaction import CARRY_ON, DROPPED, compacted, size
from devloop_core.assistant.messages import Reasoning, Text, ToolMessage, UserMessage
from devloop_core.assistant.streaming import CacheHint
from devloop_core.errors import ContextWindowOverflow
from devloop_core.loop.values import Usage
from tests.assistant.scripts import Script, assert_valid, calls, use

TASK = UserMessage("the task")


def turn(*outputs, argument=0):
    uses = [use("look", at="x" * argument) for _ in outputs]
    answers = [ToolMessage(one.id, "o" * n) for one, n in zip(uses, outputs, strict=True)]
    return [calls(Reasoning("hm", {"signature": "s"}), *uses), *answers]


def with_room_for(characters, script):
    def stream(request):
        if size(request.messages) > characters:
            raise ContextWindowOverflow("small")
        return script(request)

    return stream


async def look() -> str:
    return "o" * 2000


async def test_an_overflow_shrinks_old_output_first_and_drops_all_reasoning():
    history = [TASK, *turn(9000), *turn(9000), *turn(3000)]
    script = Script("done")
    await Agent(with_room_for(15_000, script), messages=history).continue_loop()
    sent = script.requests[0].messages
    assert [len(m.output) <= 300 for m in sent[2::2]] == [True, True, False]
    assert [m.parts for m in sent[1:6:2]] == [m.tool_uses for m in history[1::2]]
    assert (sent[0], sent[-1]) == (TASK, CARRY_ON)


async def test_old_turns_go_next_leaving_one_marker_and_what_the_user_said():
    script = Script(*[calls(use("look", pad="x" * 500))] * 30, "done")
    agent = Agent(with_room_for(5000, script), tools=[Tool(look)])
    agent.steer("use tabs")
    await agent.prompt("the task")
    assert agent.messages[:3] == (TASK, UserMessage("use tabs"), DROPPED)
    assert agent.messages.count(DROPPED) == 1


@pytest.mark.parametrize("newest", [turn(50_000, 50_000), turn(5, argument=50_000)])
async def test_the_newest_turn_shrinks_too_if_it_is_to_blame(newest):
    agent = Agent(with_room_for(4000, Script("done")), messages=[TASK, *newest])
    assert (await agent.continue_loop()).text == "done"


async def test_the_latest_prompt_stays_while_earlier_ones_can_go():
    said = [calls(Text("ok")), UserMessage("p" * 5000), calls(Text("ok"))]
    agent = Agent(with_room_for(1000, Script("done")), messages=[TASK, *said])
    await agent.prompt("now this")
    assert [m for m in agent.messages if isinstance(m, UserMessage)] == [
        TASK,
        DROPPED,
        UserMessage("now this"),
    ]


async def test_an_overflow_is_raised_if_nothing_can_shrink():
    with pytest.raises(ContextWindowOverflow, match="small"):
        await Agent(with_room_for(100, Script("done"))).prompt("t" * 200)


async def test_a_known_window_is_kept_to_in_few_steps():
    script = Script(*[calls(use("look"))] * 100, "done")
    script.context_window = 20_000
    await Agent(script, tools=[Tool(look)]).prompt("the task")
    assert max(size(request.messages) for request in script.requests) < 20_000 * 4
    rewrites = [request for request in script.requests[1:] if request.cache is CacheHint.WRITE]
    assert 2 <= len(rewrites) <= 6


async def test_reported_usage_counts_for_more_than_the_estimate():
    script = Script(calls(use("look")), calls(use("look"), usage=Usage(1000, 8000)), "done")
    await Agent(script, tools=[Tool(look)], context_window=10_000).prompt("the task")
    assert size(script.requests[2].messages) < 2000 < size(script.requests[1].messages)


async def test_a_task_that_nearly_fills_the_window_is_no_reason_to_compact_each_turn():
    script = Script(*[calls(use("look"))] * 3, "done")
    await Agent(script, tools=[Tool(look)], context_window=20_000).prompt("t" * 64_000)
    assert all(request.cache is CacheHint.READ for request in script.requests[1:])


sizes = st.integers(0, 2000)
turns = st.one_of(
    st.lists(sizes, min_size=1, max_size=3).map(lambda outputs: turn(*outputs)),
    sizes.map(lambda n: [UserMessage("u" * n)]),
    sizes.map(lambda n: [calls(Reasoning("r" * n))]),
)


@given(st.lists(turns, max_size=8), st.floats(0, 0.9))
def test_compacting_again_and_again_ends_and_stays_valid(history, share):
    messages = [TASK, *(message for one in history for message in one)]
    while smaller := compacted(messages, TASK, share):
        assert size(smaller) < size(messages) and smaller[0] is TASK
        assert_valid(smaller)
        messages = smaller
    assert not any(isinstance(message, ToolMessage) for message in messages)


@pytest.mark.timeout(30)
def test_a_very_long_conversation_is_compacted_quickly():
    messages = [TASK, *turn(400) * 20_000]
    assert len(compacted(messages, TASK, 0.1)) < 10_000
