"""What the scripted model says and does.

Each answer follows from the request alone, so the story survives any abort, retry or switch.
"""

import json
import re
from collections.abc import Iterator

from devloop_core.assistant.messages import (
    AssistantMessage,
    Text,
    ToolMessage,
    ToolUse,
    UserMessage,
)
from devloop_core.assistant.streaming import Request
from devloop_core.demo import sample
from devloop_core.errors import ModelThrottled, StreamError

LIMIT_SECONDS = 900

Turn = tuple[Text | ToolUse, ...]


def answer(request: Request, runs_out: bool) -> AssistantMessage:
    """An agent that `runs_out` meets a rate limit when it is to develop the third step."""
    prompt = next(m.text for m in request.messages if isinstance(m, UserMessage))
    if sample.TASK.strip() not in prompt:
        raise StreamError(
            "The scripted model knows only the demo's task.", remedy="Use a real agent."
        )
    role = re.match(r"You are the (\w+)", prompt)
    step = re.search(r"^# The current step: (\d+)", prompt, re.MULTILINE)
    number = int(step[1]) if step else 0
    outputs = [m.output for m in request.messages if isinstance(m, ToolMessage)]
    match role and role[1]:
        case "planner":
            turns = _plan()
        case "developer" if number == 3 and runs_out:
            raise ModelThrottled("Usage limit reached (scripted).", LIMIT_SECONDS)
        case "developer":
            turns = _develop(number, prompt, outputs)
        case "analyst":
            turns = _analyse(number, prompt)
        case _:
            turns = _review()
    taken = sum(isinstance(message, AssistantMessage) for message in request.messages)
    parts = list(turns)[taken]
    return AssistantMessage(
        tuple(
            ToolUse(f"call-{taken}-{place}", part.name, part.arguments)
            if isinstance(part, ToolUse)
            else part
            for place, part in enumerate(parts)
        )
    )


def _use(tool: str, **arguments: str) -> ToolUse:
    return ToolUse("", tool, json.dumps(arguments))


def _write(path: str, content: str) -> ToolUse:
    return _use("write_file", path=path, content=content)


_READ = _use("read_file", path="durations.py")


def _plan() -> Iterator[Turn]:
    yield Text("I am a scripted model; the tools, git and checks are real. First, a look."), _READ
    steps = "".join(
        f"  <step>\n    <title>{title}</title>\n    <detail>{detail}</detail>\n  </step>\n"
        for title, detail in sample.STEPS
    )
    yield (Text(f"<plan>\n{steps}</plan>"),)


def _develop(step: int, prompt: str, outputs: list[str]) -> Iterator[Turn]:
    again = "# The previous attempt did not finish" in prompt
    check = re.search(r"^`(.+unittest.*)` ", prompt, re.MULTILINE)
    run_tests = _use("shell", command=check[1] if check else "true")
    noted = "I have read your note, but can only follow my script. " * (
        "# From the operator" in prompt
    )

    def mend(start: str, flawed: str, right: str) -> ToolUse:
        # The operator may have discarded the attempt that is being continued.
        if (
            outputs
            and flawed.strip().split("\n")[-1] in outputs[0]
            and right.strip() not in outputs[0]
        ):
            return _use("edit_file", path="durations.py", old=flawed, new=right)
        return _write("durations.py", start + right)

    if step == 1 and not again:
        yield Text(f"{noted}The units are there, so parse() is one regular expression."), _READ
        code = _write("durations.py", sample.PARSING + sample.PARSE_FLAWED)
        yield code, _write("test_parse.py", sample.PARSE_TESTS)
        yield (Text("parse() is done and all the tests pass."),)
    elif step == 1:
        yield (
            Text(f"{noted}I never ran the tests. 1h30m gives 3600: only the hours are read."),
            _READ,
        )
        fix = mend(sample.PARSING, sample.PARSE_FLAWED, sample.PARSE_RIGHT)
        yield fix, _write("test_parse.py", sample.PARSE_TESTS), run_tests
        yield (Text("parse() now adds up every part, and this time I ran the tests."),)
    elif step == 2 and not again:
        yield Text(f"{noted}show() can walk the units from the largest down."), _READ
        code = _write("durations.py", sample.SHOWING + sample.SHOW_FLAWED)
        yield code, _write("test_show.py", sample.SHOW_TESTS), run_tests
        yield (Text("I added show() and a test for it."),)
    elif step == 2:
        yield Text(f"{noted}The analyst is right: show(0) is empty."), _READ
        fix = mend(sample.SHOWING, sample.SHOW_FLAWED, sample.SHOW_RIGHT)
        yield fix, _write("test_show.py", sample.SHOW_TESTS + sample.SHOW_ZERO_TEST), run_tests
        yield (Text("Zero is now 0s, with a test."),)
    else:
        yield Text(f"{noted}Both halves should be there by now."), _use("search", pattern="^def ")
        yield (
            _write("add.py", sample.COMMAND),
            _write("test_add.py", sample.COMMAND_TESTS),
            run_tests,
        )
        yield (Text("add.py prints the sum of its arguments."),)


def _analyse(step: int, prompt: str) -> Iterator[Turn]:
    status, last = "completed", ""
    if step == 1:
        # It believes the developer even while the check fails. The loop does not.
        files, last = (
            "durations.py test_parse.py",
            "<commit-subject>Parse durations</commit-subject>",
        )
        summary = "parse() reads hours, minutes & seconds, with tests."
    elif step == 2 and sample.SHOW_RIGHT in prompt:
        files, summary = (
            "durations.py test_show.py",
            "show() is the inverse of parse(), zero included.",
        )
    elif step == 2:
        status = "partial" if "# The last answer could not be read" in prompt else "nearly there"
        files, summary = (
            "durations.py test_show.py",
            "show() works, but gives an empty text for zero.",
        )
        last = "<next-steps>Return 0s for zero, and test it.</next-steps>"
    else:
        files, summary = "add.py test_add.py", "add.py sums the durations that it is given."
    elements = [
        f"<status>{status}</status>",
        f"<summary>{summary}</summary>",
        "<files-changed>{}</files-changed>".format("\n    ".join(files.split())),
        *filter(None, [last]),
    ]
    yield (Text("<development-result>\n  {}\n</development-result>".format("\n  ".join(elements))),)


def _review() -> Iterator[Turn]:
    yield (
        Text("All three parts are there. One last look at the errors."),
        _use("read_file", path="add.py"),
    )
    finding = "A mistyped duration ends in a traceback; a usage message would be kinder."
    opening = '<finding file="add.py" line="13" severity="minor">'
    yield (Text(f"<review>\n  {opening}{finding}</finding>\n</review>"),)
