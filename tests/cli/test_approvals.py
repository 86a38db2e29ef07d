"""Approvals, overrides and review-only runs, without a screen."""

import json

import pytest

from tests.support.project import review, verdict


def cli(project, command, *arguments):
    return project.cli(command, "--config", str(project.config), *arguments)


def reason(project):
    return json.loads(project.cli("status", "--json").stdout)["reason"]


@pytest.fixture
def branch(project):
    project.git("branch", "-M", "main")
    project.git("switch", "-qc", "feature")
    project.commit({"feature.txt": "the feature\n"}, "Add a feature")
    project.git("switch", "-q", "main")
    project.commit({"later.txt": "only on main\n"}, "Go on")
    project.git("switch", "-q", "feature")
    return project


@pytest.mark.slow
def test_each_approval_is_exit_3_and_resume_gives_it(project):
    project.configure(extra='approve = ["findings"]')
    project.script(reviewer=review(("minor", "A typo.")))
    assert cli(project, "run", "Work", "--approve", "plan,commit").returncode == 3
    assert (reason(project), project.calls()) == ("plan", ["planner one"])
    assert project.cli("resume").returncode == 3
    assert (reason(project), project.subjects()) == ("commit", ["Start"])
    assert project.cli("resume").returncode == 0
    assert project.committed() == ["work.txt"]

    assert cli(project, "run", "More").returncode == 3
    assert reason(project) == "findings"
    assert project.cli("resume").returncode == 0
    assert cli(project, "run", "Yet more", "--approve", "none").returncode == 0


@pytest.mark.slow
def test_an_unknown_approval_is_refused(project):
    done = cli(project, "run", "Work", "--approve", "plan,comit")
    assert (done.returncode, '"comit"' in done.stderr) == (2, True)
    project.configure(extra='approve = ["comit"]')
    done = cli(project, "run", "Work")
    assert done.returncode == 2 and "approve" in done.stderr and "commit" in done.stderr


@pytest.mark.slow
def test_accept_commits_a_step_against_its_verdict(project):
    project.configure(checks=["test ! -e work.txt"], continuations=0)
    project.script(analyst=verdict("partial"))
    held = cli(project, "run", "Work")
    assert (held.returncode, "[--accept]" in held.stdout) == (3, True)
    done = project.cli("resume", "--accept")
    assert (done.returncode, project.committed()) == (0, ["work.txt"])
    assert "Step 1 was accepted by you, not verified." in done.stdout
    assert "Tolerated" not in done.stdout
    assert project.events("VerdictOverridden")[0].failing == ("test ! -e work.txt",)
    again = project.cli("resume", "--accept")
    assert (again.returncode, "Leave out --accept" in again.stderr) == (2, True)


@pytest.mark.slow
def test_a_review_changes_nothing_until_it_is_resumed(branch):
    branch.script(reviewer=[review(("major", "It lacks a test.")), review()])
    branch.write({"PROMPT.md": "Something unrelated"})
    held = cli(branch, "review", "--json")
    assert (held.returncode, branch.calls()) == (3, ["reviewer one"])
    assert "It lacks a test." in held.stderr
    assert json.loads(held.stdout.splitlines()[0])["title"] == "Review feature against main"
    prompt = branch.prompts("reviewer")[0]
    assert "+the feature" in prompt and "only on main" not in prompt
    assert branch.cli("resume").returncode == 0
    assert branch.subjects() == ["Start", "Add a feature", "Fix a review finding"]
    assert branch.git("branch", "--format=%(refname:short)").split() == ["feature", "main"]


def test_a_review_prefers_the_remotes_default_and_takes_a_checklist_as_its_task(branch):
    branch.git("remote", "add", "origin", str(branch.play))
    branch.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    branch.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    branch.commit({"more.txt": "some more\n"}, "Add more")
    assert cli(branch, "review", "--task", "- [ ] Be thorough").returncode == 0
    (prompt,) = branch.prompts("reviewer")
    assert "Be thorough" in prompt and "+some more" in prompt and "+the feature" not in prompt
    assert branch.calls() == ["reviewer one"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mian"], "no branch or commit called mian"),
        (["feature"], "no commits since feature"),
        (["--no-review"], "reviews are turned off"),
    ],
)
def test_a_review_of_nothing_is_refused(branch, arguments, cause):
    done = cli(branch, "review", *arguments)
    assert (done.returncode, cause in done.stderr, branch.calls()) == (2, True, [])
