import asyncio

import pytest

from devloop_core.agents.command import MESSAGE_BYTES, Command
from devloop_core.agents.protocol import Reply
from devloop_core.errors import StreamError
from devloop_core.processes import supervision
from tests.support.watching import abort, announced

DOCUMENT = "<review><no-findings/></review>"


def shell(script):
    return Command(["sh", "-c", script])


async def test_a_program_in_the_tree_answers_the_prompt(make_call, tree):
    (tree / "my-agent").write_text('#!/bin/sh\necho noise >&2; echo "$1: $(cat)"')
    (tree / "my-agent").chmod(0o755)
    reply = await Command(["./my-agent"], args=["heard"]).run(make_call(prompt="hello"))
    assert reply == Reply("heard: hello\n")


async def test_g1_a_failing_exit_keeps_the_text_and_names_the_cause(make_call):
    reply = await shell("echo answer; echo out of memory >&2; exit 91").run(make_call())
    assert reply.text == "answer\n"
    assert isinstance(reply.error, StreamError)
    assert str(reply.error) == "sh exited with code 91: out of memory"


async def test_s2_a_silent_death_is_named(make_call):
    reply = await shell("kill -KILL $$").run(make_call())
    assert str(reply.error) == "sh was ended by SIGKILL."


async def test_a_missing_program_is_an_error_with_a_remedy(make_call):
    reply = await Command(["./missing"]).run(make_call())
    assert "./missing could not be started" in str(reply.error)
    assert "`command`" in reply.error.remedy


@pytest.mark.parametrize("limit", ["idle", "call"])
async def test_h2_a_time_out_keeps_the_text_and_is_no_error(make_call, limit):
    reply = await shell("echo begun; sleep 60").run(make_call(**{f"{limit}_seconds": 0.4}))
    assert reply == Reply("begun\n", timed_out=limit)


async def test_h1_a_document_counts_though_the_program_lingers(make_call, monkeypatch):
    monkeypatch.setattr(supervision, "GRACE_SECONDS", 0.1)
    reply = await shell(f"echo '{DOCUMENT}'; sleep 60").run(make_call("reviewer"))
    assert reply == Reply(f"{DOCUMENT}\n")


async def test_an_echoed_prompt_is_not_taken_for_the_answer(make_call, monkeypatch):
    monkeypatch.setattr(supervision, "GRACE_SECONDS", 0.1)
    call = make_call("reviewer", prompt=f"Answer like this: {DOCUMENT}\n")
    reply = await shell("cat; sleep 0.5; echo answer").run(call)
    assert reply.text.endswith("answer\n")


async def test_only_the_end_of_a_flood_is_the_message(make_call):
    reply = await shell(f"head -c {2 * MESSAGE_BYTES} /dev/zero; echo end").run(make_call())
    assert len(reply.text) == MESSAGE_BYTES
    assert reply.text.endswith("end\n")


async def test_l6_a_finished_call_is_recovered(make_call):
    agent, call = shell("echo answer; exit 3"), make_call()
    assert agent.recover(call) is None
    await agent.run(call)
    recovered = agent.recover(call)
    assert (recovered.text, str(recovered.error)) == ("answer\n", "sh exited with code 3.")


async def test_an_aborted_call_is_not_recovered_though_it_exits_well(make_call, tree):
    agent = shell(f"trap 'exit 0' TERM; echo '{DOCUMENT}'; echo $$ > pid; sleep 60")
    call = make_call("reviewer")
    task = asyncio.create_task(agent.run(call))
    await announced(tree / "pid")
    await abort(task)
    assert agent.recover(call) is None
