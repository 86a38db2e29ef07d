import sys

import pytest

from devloop_core.assistant import Agent, AgentPlugin, Tool, coding_agent, workspace_tools
from devloop_core.errors import Plugin
from tests.assistant.scripts import Script, answer, assert_valid, calls, use

WEATHER = """
from devloop_core.assistant import AgentPlugin, Tool

async def forecast() -> str:
    return "rain"

async def seed_clouds() -> None: ...

plugin = AgentPlugin("weather", [Tool(forecast, read_only=True), Tool(seed_clouds)])
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source):
        info = tmp_path / "site" / "weather-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: weather\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[devloop_tui.plugins]\nweather = weather:plugin\n")
        (info.parent / "weather.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)

    yield install
    sys.modules.pop("weather", None)


@pytest.mark.parametrize(
    ("read_only", "names"),
    [
        (True, "read_file search forecast"),
        (False, "read_file search write_file edit_file shell forecast seed_clouds"),
    ],
)
async def test_a_coding_agent_has_the_tools_of_its_role(install, tree, read_only, names):
    install(WEATHER)
    (tree / "AGENTS.md").write_text("Use tabs.")
    script = Script(calls(use("forecast")), "done")
    await coding_agent(script, tree, read_only=read_only).prompt("task")
    request = script.requests[1]
    assert [tool.name for tool in request.tools] == names.split()
    assert request.system.endswith("Use tabs.") and request.messages[-1].output == "rain"


@pytest.mark.parametrize("source", ["import no_such_module", "plugin = 3", "raise SystemExit"])
def test_a_plugin_that_cannot_be_loaded_is_named(install, tree, source):
    install(source)
    with pytest.raises(Plugin, match="Plugin weather failed"):
        coding_agent(Script("hi"), tree)


async def test_a_guard_blocks_with_a_reason(tree):
    async def guard(tool, arguments):
        return "a is frozen" if arguments["path"] == "a" else None

    for path in "ab":
        write = use("write_file", path=path, content="")
        message = await answer(workspace_tools(tree), write, plugins=[AgentPlugin("p", (), guard)])
        assert (message.output == "Blocked by p: a is frozen") == (path == "a")
    assert [file.name for file in tree.iterdir()] == ["b"]


@pytest.mark.parametrize("guard", [lambda tool, arguments: 1 / 0, lambda tool, arguments: False])
async def test_a_broken_guard_blocks_the_action(tree, guard):
    script = Script(calls(use("write_file", path="a", content="")))
    agent = coding_agent(script, tree, plugins=[AgentPlugin("broken", guard=guard)])
    with pytest.raises(Plugin) as raised:
        await agent.prompt("task")
    assert raised.value.name == "broken" and not (tree / "a").exists()
    assert_valid(agent.messages)


async def test_a_hook_revises_output_and_a_broken_one_withholds_it(tree):
    (tree / "a").write_text("hunter2")
    read = use("read_file", path="a")
    censor = AgentPlugin("censor", after=lambda tool, arguments, output: "*" * len(output))
    assert (await answer(workspace_tools(tree), read, plugins=[censor])).output == "*******"

    broken = AgentPlugin("broken", after=lambda tool, arguments, output: 1 / 0)
    agent = coding_agent(Script(calls(read)), tree, plugins=[broken])
    with pytest.raises(Plugin):
        await agent.prompt("task")
    assert "hunter2" not in agent.messages[-1].output


async def test_a_plugin_answers_for_its_tools(tree):
    async def shell() -> str:
        raise KeyError("oops")

    plugin = AgentPlugin("mine", [Tool(shell)])
    with pytest.raises(Plugin, match="already is a tool named shell"):
        coding_agent(Script("hi"), tree, plugins=[plugin])
    with pytest.raises(Plugin) as raised:
        await Agent(Script(calls(use("shell"))), plugins=[plugin]).prompt("task")
    assert isinstance(raised.value.source, KeyError)
