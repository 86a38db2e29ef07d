import os
import stat

import pytest

from devloop_core.assistant import project_instructions, workspace_tools
from tests.assistant.scripts import answer, git, use

KEY = "-----BEGIN " + "PRIVATE KEY-----\n" + "hunter2" * 10 + "\n"
EVERY_WAY = [
    ("read_file", {}),
    ("write_file", {"content": "gone"}),
    ("edit_file", {"old": "hunter2", "new": "gone", "all": True}),
    ("search", {"pattern": "hunter2"}),
]


@pytest.fixture
def call(tree):
    git(tree, "init")
    tools = workspace_tools(tree)
    return lambda name, **arguments: answer(tools, use(name, **arguments))


async def refused_every_way(call, path, why):
    for name, arguments in EVERY_WAY:
        message = await call(name, path=path, **arguments)
        assert message.failed and why in message.output, (name, path)


async def test_a_written_file_can_be_listed_and_read_by_the_page(call):
    await call("write_file", path="src/a.txt", content="1\n2\n3\n4")
    assert (await call("read_file", path=".")).output == "src/\n"
    assert (await call("read_file", path="src/a.txt")).output == "1\n2\n3\n4"
    page = await call("read_file", path="src/a.txt", offset=2, limit=2)
    assert page.output == "2\n3\n[Lines 2-3 of 4. Read on with offset=4.]"
    assert "4 lines" in (await call("read_file", path="src/a.txt", offset=5)).output


async def test_a_long_file_stops_at_a_line_and_says_how_to_go_on(call, tree):
    (tree / "a").write_text(("x" * 999 + "\n") * 100)
    page = await call("read_file", path="a")
    assert page.output.endswith("x\n[Lines 1-29 of 100. Read on with offset=30.]")


async def test_nothing_outside_the_tree_is_touched(call, tree):
    outside = tree.parent / "outside"
    outside.write_text("hunter2")
    (tree / "link").symlink_to(outside)
    (tree / "up").symlink_to("..")
    (tree / "dangling").symlink_to("../new")
    (tree / "loop").symlink_to("loop")
    for path in ("../outside", str(outside), "link", "up/outside", "dangling", "no/../../outside"):
        await refused_every_way(call, path, "outside the work tree")
    await refused_every_way(call, "loop/../link", "link")
    assert (await call("search", pattern="hunter2")).output == "No matches."
    assert outside.read_text() == "hunter2" and not (tree.parent / "new").exists()


async def test_git_folders_are_off_limits(call, tree):
    (tree / "hooks").symlink_to(".git/hooks")
    for path in (".git/config", ".GIT/config", "vendor/.git/HEAD", "hooks/pre-commit", ".git"):
        await refused_every_way(call, path, "part of .git")
    assert (await call("search", pattern="repositoryformat")).output == "No matches."


async def test_secrets_are_withheld_unless_they_are_tracked_or_samples(call, tree):
    for name in (".env", "test.env", ".env.example", "plain"):
        (tree / name).write_text("hunter2\n")
    (tree / "deploy").write_text(KEY)
    (tree / "notes").symlink_to(".env")
    (tree / "prod.env").symlink_to("plain")
    git(tree, "add", "test.env")
    for path in (".env", "deploy", "notes", "prod.env"):
        await refused_every_way(call, path, "secret")
    found = await call("search", pattern="hunter2", glob="{*env*,deploy}")
    assert found.output == ".env.example:1:hunter2\ntest.env:1:hunter2"


async def test_a_fifo_or_a_binary_file_is_refused(call, tree):
    os.mkfifo(tree / "pipe")
    (tree / "blob").write_bytes(b"hunter2\0")
    await refused_every_way(call, "pipe", "is not a")
    assert "binary" in (await call("read_file", path="blob")).output
    assert (await call("search", pattern="hunter2")).output == "No matches."


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\n"),
        (b"a\r\nb\r\n", "\nb", "\nx", b"a\r\nx\r\n"),
        (b"a\r\nb\r\n", "a\r\n", "x\r\n", b"x\r\nb\r\n"),
        (b"a\r\nb\nc\n", "a\nb\n", "a\nx\nb\n", b"a\r\nx\nb\nc\n"),
        (b"\xef\xbb\xbfa\nb", "a", r"\1", b"\xef\xbb\xbf\\1\nb"),
        (b"caf\xe9 a\n\xff", "a\n", "b\n", b"caf\xe9 b\n\xff"),
        (b"caf\xe9 = 1", "caf\ufffd = 1", "caf\ufffd = 2", b"caf\xe9 = 2"),
    ],
)
async def test_an_edit_changes_nothing_else(call, tree, before, old, new, after):
    file = tree / "f"
    file.write_bytes(before)
    file.chmod(0o751)
    assert (await call("edit_file", path="f", old=old, new=new)).output == "Edited f."
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (after, 0o751)


async def test_replacing_a_file_through_a_link_keeps_its_form_and_the_link(call, tree):
    (tree / "f").write_bytes(b"\xef\xbb\xbfa\r\n")
    (tree / "link").symlink_to("f")
    assert (await call("read_file", path="link")).output == "a\n"
    await call("write_file", path="link", content="b\nc\n")
    assert (tree / "f").read_bytes() == b"\xef\xbb\xbfb\r\nc\r\n"
    assert (await call("read_file", path=".")).output == "f\nlink\n"


async def test_an_edit_must_be_unambiguous(call, tree):
    (tree / "f").write_text("a a")
    for old, why in [("a", "more than once"), ("z", "not in the file"), ("", "empty")]:
        assert why in (await call("edit_file", path="f", old=old, new="b")).output
    await call("edit_file", path="f", old="a", new="b", all=True)
    assert (tree / "f").read_text() == "b b"


def test_project_instructions_prefer_agents_md_and_are_capped(tree):
    assert project_instructions(tree) == ""
    (tree / "CLAUDE.md").write_text("claude\n")
    assert project_instructions(tree) == "claude"
    (tree / "AGENTS.md").write_text("a" * 50_000)
    assert project_instructions(tree) == "a" * 20_000 + "\n[… the rest is in AGENTS.md …]"


@pytest.mark.parametrize("target", ["../private", ".env"])
def test_project_instructions_follow_no_link_to_what_is_private(tree, target):
    (tree / target).write_text("hunter2")
    (tree / "AGENTS.md").symlink_to(target)
    assert project_instructions(tree) == ""
