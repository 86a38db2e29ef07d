import re
from pathlib import Path

from devloop_core.assistant import Provider
from tests.assistant.scripts import Script, calls, use

PAGE = Path(__file__).parents[2] / "docs" / "library.md"


def test_the_examples_run(tree, monkeypatch, capsys):
    class Model(Script):
        async def aclose(self):
            print("closed")

    model = Model(
        calls(use("read_file", path=".")),
        "A demo.",
        "Renamed.",
        calls(use("stock", item="bolt")),
        '{"item": "bolt", "reorder": true}',
        calls(use("shell", command="git push")),
        "I may not.",
    )
    monkeypatch.setattr(Provider, "preset", lambda name: model)
    monkeypatch.chdir(tree)
    names = {"__name__": "examples"}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(), flags=re.DOTALL):
        exec(example, names)
    assert capsys.readouterr().out.replace("closed\n", "").splitlines() == [
        "A demo.",
        "Renamed.",
        "item='bolt' reorder=True",
        "I may not.",
        "HELLO",
    ]
    assert model.requests[-1].messages[-1].output == "Blocked by no-push: Pushing is not allowed."
