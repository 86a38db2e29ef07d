"""Repositories in which a file on disk is not the blob that git stores."""

import pytest

from tests.repositories.operating import discard, finish, rewind_all

pytestmark = pytest.mark.slow

MINE = {"unix.txt": b"a\nb\n", "dos.txt": b"a\r\nb\r\n", "README.md": b"mixed\r\nends\n"}


@pytest.mark.parametrize("setting", ["true", "input", "attributes"])
def test_line_ends_of_the_operators_files_stay_byte_for_byte(either, setting):
    if setting == "attributes":
        either.commit({".gitattributes": "* text=auto\n"})
    else:
        either.git("config", "core.autocrlf", setting)
    either.git("config", "core.safecrlf", "true")
    for name, content in MINE.items():
        (either.root / name).write_bytes(content)

    def mine():
        return {name: (either.root / name).read_bytes() for name in MINE}

    discard(either, "echo more | tee -a unix.txt dos.txt README.md")
    assert mine() == MINE
    either.git("config", "core.safecrlf", "false")
    for habit in ("git reset --hard; git clean -fd", "git stash -u; git stash pop"):
        either.script(developer=f"{habit}; printf 'turn %s\\r\\n' $TURN > new.txt")
        finish(either)
        assert (mine(), either.committed()) == (MINE, ["new.txt"])
        assert either.git("ls-files", "--eol", "new.txt").startswith("i/lf")
    either.script(developer="echo more | tee -a unix.txt dos.txt README.md")
    assert either.run().hold.reason == "overlap"
    rewind_all(either)
    assert mine() == MINE


def test_a_rewind_checks_files_out_with_the_repositorys_line_ends(project):
    project.git("config", "core.autocrlf", "true")
    project.commit({"work.txt": "one\r\n"})
    finish(project)
    assert project.git("diff", "--shortstat", "HEAD~", "HEAD").endswith("1 insertion(+)")
    rewind_all(project)
    assert (project.root / "work.txt").read_bytes() == b"one\r\n"
    assert project.git("status", "--porcelain") == ""


def test_lfs_files_are_committed_as_pointers_whatever_their_size(either):
    either.git("lfs", "install", "--local")
    either.commit({".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "old", "b.bin": "kept"})
    either.script(
        developer="rm b.bin; git restore b.bin; cp b.bin a.bin; truncate -s 51M large.bin"
    )
    finish(either)
    assert (either.committed(), either.read("a.bin")) == (["a.bin", "large.bin"], "kept")
    assert either.git("show", "HEAD:large.bin").endswith(f"size {51 << 20}")
    assert "OK" in either.git("lfs", "fsck")
    rewind_all(either)
    assert (either.read("a.bin"), either.git("status", "--porcelain")) == ("old", "")


def test_a_filter_is_applied_both_ways(either):
    for way in ("clean", "smudge"):
        either.git("config", f"filter.rot.{way}", "tr a-z n-za-m")
    either.commit({".gitattributes": "work.txt filter=rot\n", "work.txt": "abc\n"})
    finish(either)
    assert either.git("show", "HEAD:work.txt") == "nop\nghea 1"
    rewind_all(either)
    assert (either.read("work.txt"), either.git("status", "--porcelain")) == ("abc\n", "")


def test_a_required_filter_that_fails_holds_the_run_until_it_is_mended(project):
    project.commit({".gitattributes": "work.txt filter=vault\n"})
    project.git("config", "filter.vault.required", "true")
    project.git("config", "filter.vault.clean", "echo the vault is locked >&2; false")
    assert "the vault is locked" in project.run().hold.message
    project.git("config", "filter.vault.clean", "cat")
    assert (project.resume().status, project.committed()) == ("done", ["work.txt"])
