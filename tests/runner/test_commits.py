"""Commits hold the step's changes and nothing else, and hooks are never bypassed."""

import pytest

from tests.support.project import Project, verdict


def make_dirty(project):
    project.commit({"edited.txt": "old\n", "staged.txt": "old\n", "gone.txt": "old\n"})
    project.write({"staged.txt": "staged\n", "new-staged.txt": "new\n"})
    project.git("add", "staged.txt", "new-staged.txt")
    project.write({"edited.txt": "mine\r\n", "staged.txt": "and more\n", "notes/to do.txt": "x"})
    (project.root / "gone.txt").unlink()
    return operators_view(project)


def operators_view(project):
    files = ("edited.txt", "staged.txt", "new-staged.txt", "notes/to do.txt")
    return (
        [(project.root / name).read_bytes() for name in files],
        project.git("status", "--porcelain"),
        project.git("diff", "--cached"),
    )


@pytest.mark.parametrize(
    "habit",
    ["", "git add -A", "git add -A; git commit -qm mine", "git stash -uq; git stash pop -q"],
)
def test_l1_the_operators_work_stays_as_it_was_and_is_in_no_commit(project, habit):
    before = make_dirty(project)
    project.script(developer=f"echo x > work.txt; {habit}")
    assert project.run().status == "done"
    assert operators_view(project) == before
    assert project.git("diff", "--name-only", "main", "HEAD") == "work.txt"
    assert project.subjects()[-2:] == ["Start", "Do the work"]
    assert "mine" not in project.prompts("analyst")[0].partition("# The diff")[2]


def test_a_step_that_overlaps_the_operators_work_asks_before_it_commits(project):
    project.write({"work.txt": "my draft\n"})
    assert project.run().hold.reason == "overlap"
    assert project.resume("keep").hold.reason == "overlap"
    assert project.subjects() == ["Start"]
    assert project.resume("join").status == "done"
    assert project.git("show", "HEAD:work.txt") == "my draft\nturn 1"
    assert len(project.prompts("developer")) == 1


def test_an_overlap_is_also_settled_by_committing_the_file(project):
    project.write({"README.md": "mine\n"})
    project.script(developer="echo more >> README.md; touch other.txt")
    project.run()
    project.git("commit", "-qam", "Mine")
    assert project.resume().status == "done"
    assert (project.subjects(), project.committed()) == (
        ["Start", "Mine", "Do the work"],
        ["other.txt"],
    )


def test_included_changes_go_into_the_first_commit(project):
    project.write({"mine.txt": "x"})
    project.run(include_changes=True)
    assert project.committed() == ["mine.txt", "work.txt"]
    assert project.git("status", "--porcelain") == ""


def test_a_repository_without_commits_gets_its_first(tmp_path):
    project = Project(tmp_path, commit=False)
    project.write({"mine.txt": "x"})
    assert project.run().status == "done"
    assert (project.subjects(), project.committed()) == (["Do the work"], ["work.txt"])
    assert project.git("status", "--porcelain") == "?? mine.txt"


def test_no_branch_commits_on_the_current_one(project):
    project.run(branch=False)
    assert project.git("branch", "--format=%(refname:short)") == "main"
    assert project.subjects() == ["Start", "Do the work"]


def test_a_taken_branch_name_is_never_reused(project):
    project.git("branch", "devloop/do-the-work")
    assert project.run().tree.branch == "devloop/do-the-work-2"


def test_renames_modes_links_and_odd_names_are_committed_as_they_are(project):
    project.commit({"old.txt": "text\n", "was-file": "x", "was-folder/a": "x"})
    project.script(
        developer="mv old.txt 'new é.txt'; chmod +x README.md; ln -s README.md link\n"
        "rm -r was-file was-folder; mkdir was-file; touch was-file/a was-folder\n"
        "touch 'two\nlines' ':(glob)*' \"$(printf 'latin\\351')\" -- -rf"
    )
    assert project.run().status == "done"
    assert project.git("status", "--porcelain") == ""
    listing = project.git("ls-tree", "HEAD", "README.md", "link")
    assert [line.split()[0] for line in listing.splitlines()] == ["100755", "120000"]
    assert "latin\udce9" in project.events("SnapshotTaken")[-2].touched


def test_hooks_run_and_may_write_the_message(project):
    project.hook("pre-commit", f"git diff --cached --name-only > {project.play}/staged")
    project.hook("commit-msg", 'printf "\\nChange-Id: 1\\n" >> "$1"')
    project.hook("post-commit", f"git log -1 --format=%s > {project.play}/after")
    project.write({"mine.txt": "x"})
    project.git("add", "mine.txt")
    project.run()
    assert (project.play / "staged").read_text() == "work.txt\n"
    assert project.git("log", "-1", "--format=%(trailers)") == "Change-Id: 1"
    assert (project.play / "after").read_text() == "Do the work\n"


@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg"])
def test_l4_a_hooks_refusal_starts_a_continuation_with_its_output(project, hook):
    project.hook(hook, "grep -q 'turn 2' work.txt || { echo 'lint: E501'; exit 1; }")
    assert project.run().status == "done"
    assert "lint: E501" in project.prompts("developer")[1]
    assert project.subjects() == ["Start", "Do the work"]


def test_l4_a_hook_cannot_refuse_for_ever(project):
    project.hook("pre-commit", "exit 1")
    assert project.run().hold.reason == "attempts"
    assert (len(project.events("CommitRefused")), project.subjects()) == (3, ["Start"])


@pytest.mark.parametrize(
    "hook",
    [
        "grep -q tidy work.txt || { echo tidy >> work.txt; exit 1; }",
        "echo tidy >> work.txt; git add work.txt",
    ],
)
def test_l4_files_that_a_hook_rewrites_are_checked_again(project, hook):
    project.configure(checks=[f"cat work.txt > {project.play}/checked; true"])
    project.hook("pre-commit", hook)
    assert project.run().status == "done"
    assert project.git("show", "HEAD:work.txt") == "turn 1\ntidy"
    assert (project.play / "checked").read_text() == "turn 1\ntidy\n"
    assert (len(project.prompts("developer")), project.git("status", "--porcelain")) == (1, "")


def test_l4_a_rewrite_that_breaks_the_checks_is_not_committed(project):
    project.configure(checks=["! grep -q broken work.txt"], continuations=0)
    project.hook("pre-commit", "echo broken >> work.txt; git add work.txt")
    assert project.run().status == "needs_operator"
    assert project.subjects() == ["Start"]


def test_l9_a_hook_that_stages_the_operators_edit_holds_the_run(project):
    project.write({"README.md": "mine\n"})
    project.hook("pre-commit", "git add -u")
    hold = project.run().hold
    assert hold.reason == "hook" and "README.md" in hold.message
    assert project.subjects() == ["Start"]
    assert project.git("status", "--porcelain", "README.md") == " M README.md"


def test_an_analyst_that_changes_a_tracked_file_holds_the_run(project):
    project.script(analyst=[f"echo meddled >> work.txt; {verdict()}", verdict()])
    assert project.run().hold.reason == "edits"
    assert (project.subjects(), project.read("work.txt")) == (["Start"], "turn 1\nmeddled\n")
    assert project.resume("join").status == "done"
    assert "+meddled" in project.prompts("analyst")[1]


def test_a_new_file_that_appears_during_the_analysis_is_left_alone(project):
    project.script(analyst=f"touch notes.txt; {verdict()}")
    assert project.run().status == "done"
    assert project.git("status", "--porcelain") == "?? notes.txt"


def test_an_edit_saved_while_the_checks_run_never_slips_into_a_later_commit(project):
    once = "test -e a && test ! -e b && echo mine >> README.md; true"
    project.configure(checks=[once])
    project.script(developer=["touch a", "touch b; echo agent >> README.md"])
    assert project.run("- [ ] A\n- [ ] B\n").hold.reason == "overlap"
    assert project.git("show", "HEAD:README.md") == "A project."


def test_a_file_that_the_checks_always_rewrite_is_not_taken_for_the_operators(project):
    project.configure(checks=["echo built >> README.md"])
    project.script(developer=["touch a", "echo agent >> README.md"])
    assert project.run("- [ ] A\n- [ ] B\n").status == "done"
