"""Where a run is started, and what git is in the middle of."""

import subprocess

import pytest

from tests.repositories.operating import discard, finish, on_disk, rewind_all

pytestmark = pytest.mark.slow


def refusal(project, *flags):
    before = on_disk(project)
    done = project.cli("run", "Work", "--config", str(project.config), *flags)
    assert (done.returncode, project.calls(), on_disk(project)) == (2, [], before)
    return " ".join(done.stderr.split())


def test_a_start_in_a_subfolder_works_on_the_whole_repository(either):
    either.commit({"src/deep/a.txt": "a\n"})
    either.configure(checks=["test -f README.md"])
    done = either.cli("run", "Work", "--config", str(either.config), cwd=either.root / "src/deep")
    assert (done.returncode, either.committed()) == (0, ["work.txt"])


def test_without_commits_the_first_is_made_and_can_be_rewound(either):
    either.git("update-ref", "-d", "HEAD")
    either.hook("pre-commit", "git diff --cached --name-only | grep -x work.txt")
    finish(either)
    assert (either.subjects(), either.committed()) == (["Do the work"], ["work.txt"])
    rewind_all(either)
    assert (either.git("branch"), either.git("status", "--porcelain")) == ("", "A  README.md")


def test_a_detached_head_gets_a_branch(either):
    either.commit({"later.txt": "x"}, "Later")
    either.git("switch", "-q", "--detach", "HEAD~")
    assert "Leave out --no-branch" in refusal(either, "--no-branch")
    finish(either)
    assert either.subjects() == ["Start", "Do the work"]
    assert either.git("branch", "--show-current") == "devloop/do-the-work"


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick", "revert", "am"])
def test_an_operation_in_progress_is_refused_with_a_remedy_that_works(project, command):
    project.git("switch", "-qc", "other")
    project.commit({"README.md": "theirs\n"}, "Theirs")
    patch = project.git("format-patch", "-1", "-o", str(project.play))
    project.git("switch", "-q", "main")
    project.commit({"README.md": "ours\n"}, "Ours")
    subprocess.run(["git", command, patch if command == "am" else "other"], cwd=project.root)
    assert f"git {command} --abort" in refusal(project)
    project.git(command, "--abort")
    finish(project)


def test_a_merge_begun_during_the_run_holds_the_commit_unless_it_was_sandboxed(either):
    either.git("switch", "-qc", "other")
    either.commit({"theirs.txt": "x\n"}, "Theirs")
    either.git("switch", "-q", "main")
    either.script(developer="git merge --no-ff --no-commit other")
    state = either.run()
    if "enabled = false" in either.config.read_text():
        assert "git merge --quit" in state.hold.remedy and either.subjects() == ["Start"]
        either.git("merge", "--quit")
        state = either.resume()
    assert state.status == "done"
    assert (either.committed(), either.git("status", "--porcelain")) == (["theirs.txt"], "")
    assert not (either.root / ".git/MERGE_HEAD").exists()


def test_a_linked_worktree_leaves_the_main_one_alone(either):
    main = either.root
    either.write({"README.md": "mine\n"})
    either.hook("commit-msg", 'echo Hooked >> "$1"')
    either.git("worktree", "add", "-q", "../linked")
    either.root = main.with_name("linked")
    finish(either)
    assert either.committed() == ["work.txt"] and "Hooked" in either.git("log", "-1")
    rewind_all(either)
    assert (either.subjects(), either.git("status", "--porcelain")) == (["Start"], "")
    assert either.git("-C", str(main), "status", "-sb") == "## main\n M README.md"


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_stays_sparse_and_loses_nothing(either, index):
    either.commit({"in/a": "a\n", "far/b": "b\n", "away/c": "c\n"})
    either.git("sparse-checkout", "set", index, "in")
    either.write({"notes/mine.txt": "mine\n"})
    either.hook("pre-commit", "git diff --quiet")
    discard(either, "echo x >> in/a; mkdir far; echo x > far/new")
    assert (either.read("in/a"), either.read("notes/mine.txt")) == ("a\n", "mine\n")
    assert (either.committed(), (either.root / "far").exists()) == (["work.txt"], False)
    either.script(developer="mkdir far; echo new > far/new; echo edited > far/b")
    finish(either)
    assert either.committed() == ["far/b", "far/new"]
    rewind_all(either)
    assert either.git("status", "--porcelain") == "?? notes/"
    assert not (either.root / "away").exists()


def test_a_stale_index_lock_is_refused_at_the_start(project):
    (project.root / ".git/index.lock").touch()
    assert "remove the file" in refusal(project)


def test_an_index_lock_left_during_a_run_holds_it_and_doubles_no_commit(project):
    project.script(developer="touch work.txt .git/index.lock")
    assert "index.lock" in project.run().hold.message
    (project.root / ".git/index.lock").unlink()
    assert project.resume().status == "done"
    assert project.subjects() == ["Start", "Do the work"]
    assert (project.git("status", "--porcelain"), len(project.prompts("developer"))) == ("", 1)


def test_links_modes_and_odd_names_survive_a_discard_and_a_rewind(either):
    odd = ["a b.txt", "é.txt", "two\nlines", "-rf", "[x]*"]
    either.write(dict.fromkeys((*odd, "tool"), "old\n"))
    (either.root / "tool").chmod(0o755)
    (either.root / "link").symlink_to("tool")
    either.git("add", "-A")
    either.git("commit", "-qm", "Odd")
    (either.play / "outside").write_text("untouched")
    shell = (
        'rm link; for f in ./*; do echo new >> "$f"; done; chmod -x tool; chmod +x é.txt\n'
        'mkdir link; touch link/a; rm README.md; ln -s "$PLAY/outside" README.md'
    )
    discard(either, shell)
    assert (either.committed(), either.git("status", "--porcelain")) == (["work.txt"], "")
    either.script(developer=shell)
    finish(either)
    assert set(odd) < set(either.committed()) and either.git("status", "--porcelain") == ""
    rewind_all(either)
    assert (either.subjects()[-2], either.git("status", "--porcelain")) == ("Odd", "")
    assert (either.play / "outside").read_text() == "untouched"
