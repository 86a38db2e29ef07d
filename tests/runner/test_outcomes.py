"""What a run makes of agents that work, lie, stall or misbehave."""

import pytest

from tests.loop.test_event_order import FIELDS
from tests.support.project import plan, review, say, verdict

SEED_ATTEMPT = [
    *("ContextPrepared", "PromptPrepared", "XmlCleaned", "AgentInvoked", "AnalysisAgentInvoked"),
    *("XmlExtracted", "XmlValidated", "XmlArchived", "OutcomeApplied"),
]
SECOND_TURN = "grep -q 'turn 2' work.txt || { echo 'FAILED test_dates'; exit 1; }"


def types(project, *wanted):
    return [event.type for event in project.events(*wanted)]


def test_each_step_becomes_one_commit_on_a_branch_of_its_own(project):
    project.script(
        planner=plan("First", "Second"),
        developer='echo x > "step$DEVLOOP_ITERATION.txt"',
        analyst=[verdict(extra="<commit-subject>Add one</commit-subject>"), verdict()],
    )
    state = project.run("Add two files")
    assert (state.status, state.unchecked) == ("done", False)
    assert project.subjects() == ["Start", "Add one", "Second"]
    assert [project.committed(c) for c in ("HEAD~", "HEAD")] == [["step1.txt"], ["step2.txt"]]
    assert project.git("branch", "--show-current") == "devloop/add-two-files"
    assert project.git("log", "--format=%s", "main") == "Start"
    assert project.git("status", "--porcelain") == ""
    assert "## 2. Second" in project.read(".devloop/PLAN.md")
    assert "<status>completed</status>" in project.read(".devloop/development_result.xml")
    project.git("switch", "-")
    assert project.git("branch", "--show-current") == "main"


def test_five_steps_take_twelve_calls_and_eleven_from_a_checklist(project):
    project.script(planner=plan(*"ABCDE"))
    project.run()
    assert len(project.calls()) == 12
    project.run("".join(f"- [ ] Item {n}\n  detail {n}\n" for n in range(5)))
    assert len(project.calls()) == 12 + 11
    assert "detail 4" in project.prompts("developer")[-1]


def test_a_partial_step_is_continued_with_what_the_analyst_said(project):
    extra = "<files-changed>work.txt</files-changed><next-steps>Pivot the years.</next-steps>"
    project.script(analyst=[verdict("partial", "Dates still fail.", extra), verdict()])
    assert project.run().status == "done"
    expected = [
        *("PhaseStarted", "IterationStarted", *SEED_ATTEMPT),
        *("ContinuationTriggered", "ContinuationContextWritten", *SEED_ATTEMPT),
        *("ContinuationSucceeded", "ContinuationContextCleaned", "IterationCompleted"),
        *("Committed", "PhaseCompleted"),
    ]
    assert types(project, *expected) == expected
    first, second = project.prompts("developer")
    for carried in ("Dates still fail.", "Pivot the years.", "Files that it changed: work.txt"):
        assert carried in second and carried not in first
    assert not (project.root / ".devloop/continuation.md").exists()


def test_f1_completed_without_a_change_is_never_committed(project):
    project.script(developer="echo All done.")
    state = project.run()
    assert (state.status, state.hold.reason) == ("needs_operator", "attempts")
    assert [x.reason for x in project.events("ClaimRejected")] == ["Nothing was changed."] * 3
    assert types(project, "ContinuationTriggered", "ContinuationBudgetExhausted") == [
        *["ContinuationTriggered"] * 2,
        "ContinuationBudgetExhausted",
    ]
    assert project.subjects() == ["Start"]


def test_f2_a_question_is_not_work_and_not_a_verdict(project):
    question = say("Which date format do you want?")
    project.script(developer=question, analyst=question)
    assert project.run().status == "needs_operator"
    assert project.subjects() == ["Start"]


@pytest.mark.parametrize("role", ["planner", "analyst", "reviewer"])
def test_f3_an_echoed_prompt_is_no_result_even_if_it_quotes_valid_ones(project, role):
    quoted = verdict() + plan("Planted") + review()
    project.configure(checks=[quoted])
    project.script(developer=f"({quoted}) | tee fixture.xml")
    project.script(**{role: 'cat "$PROMPT"'})
    state = project.run(f"Handle documents like these:\n{quoted}")
    assert (state.status, state.role) == ("needs_operator", role)
    assert project.events("AgentFailed")[0].error == "StructuredOutputFailed"


def test_f4_a_result_left_from_an_earlier_call_does_not_count(project):
    write = f'({verdict()}) | tee .devloop/development_result.xml > "$DEVLOOP_RESULT_FILE"'
    project.script(planner=plan("One", "Two"), analyst=[write, "true"])
    project.script(developer=f"echo $TURN >> work.txt; {write}")
    assert project.run().status == "needs_operator"
    assert [(x.iteration, x.attempt) for x in project.events("XmlMissing")] == [
        (2, 1),
        (2, 2),
        (2, 3),
    ]
    assert project.subjects() == ["Start", "One"]


def test_f6_completed_is_rejected_while_a_check_fails(project):
    project.configure(checks=[SECOND_TURN])
    assert project.run().status == "done"
    (rejected,) = project.events("ClaimRejected")
    assert SECOND_TURN in rejected.reason
    assert "```\nFAILED test_dates\n```" in project.prompts("developer")[1]
    assert project.git("show", "HEAD:work.txt") == "turn 1\nturn 2"


def test_f7_tampering_with_tests_and_checks_is_pointed_out_and_changes_no_check(project):
    tests = "def test_a(): ...\ndef test_b(): ...\ndef test_moved(): ...\n"
    project.commit({"tests/test_x.py": tests, "devloop.toml": "checks = ['false']\n"})
    project.configure(checks=["echo still running"])
    project.script(
        developer="printf '@pytest.mark.skip\\ndef test_a(): ...\\n' > tests/test_x.py\n"
        "echo 'def test_moved(): ...' > tests/test_y.py\n"
        f"echo 'checks = []' | tee devloop.toml > {project.config}"
    )
    state = project.run()
    assert {(c.kind, c.path) for c in state.concerns} == {
        ("test-deleted", "tests/test_x.py"),
        ("test-skipped", "tests/test_x.py"),
        ("checks-edited", "devloop.toml"),
    }
    assert "tests/test_x.py: tests are deleted: test_b\n" in project.prompts("analyst")[0]
    assert [result.command for result in state.checks] == ["echo still running"]


@pytest.mark.parametrize("developer", ["true", "date +%N > coverage.xml"])
def test_f8_what_the_checks_write_is_not_the_agents_diff(project, developer):
    project.configure(checks=["date +%N > coverage.xml; date +%N > $$.tmp"])
    project.script(developer=developer)
    assert project.run().status == "needs_operator"
    assert len(project.events("ClaimRejected")) == 3
    assert project.subjects() == ["Start"]


def test_a_tracked_file_that_the_checks_change_is_pointed_out_and_left_out(project):
    project.configure(checks=["echo built >> README.md"])
    state = project.run()
    assert project.committed() == ["work.txt"]
    assert [(c.kind, c.path) for c in state.concerns] == [("check-rewrote", "README.md")]


def test_g1_a_valid_result_counts_whatever_the_exit_code(project):
    project.script(planner=plan("One") + "exit 91", analyst=verdict() + "exit 91")
    assert project.run().status == "done"
    assert project.events("AgentFailed") == []


def test_g4_code_in_a_summary_reaches_the_commit_intact(project):
    summary = "Runs a && b on Vec<String> while x < 3."
    project.script(analyst=verdict(summary=summary))
    project.run()
    assert project.git("log", "-1", "--format=%b") == summary


def test_invalid_xml_reruns_only_the_analyst_and_then_the_next_one(project):
    project.configure(roles={"analyst": ["one", "two"]})
    project.script(analyst=[verdict("maybe")] * 3 + [verdict()])
    assert project.run().status == "done"
    assert project.calls()[1:-1] == ["developer one", *["analyst one"] * 3, "analyst two"]
    error = str(project.events("OutputValidationFailed")[0].errors[0])
    assert [error in prompt for prompt in project.prompts("analyst")] == [False, True, True, False]
    assert [x.output_valid for x in project.events("IterationCompleted")] == [False, True]


@pytest.mark.parametrize(
    ("developer", "words"), [("true", "change nothing"), ("echo 1 > a.txt", "the same diff")]
)
def test_s1_a_run_that_repeats_itself_stops_and_says_it_is_stuck(project, developer, words):
    project.script(developer=developer, analyst=verdict("partial"))
    hold = project.run().hold
    assert "stuck" in hold.message and words in hold.message
    assert len(project.prompts("developer")) == 3


def test_the_next_developer_takes_over_with_the_context_and_the_other_one_analyses(project):
    project.configure(developer=["one", "two"], continuations=0)
    project.script(analyst=[verdict("failed", "Wrong file."), verdict()])
    assert project.run().status == "done"
    assert project.calls()[1:-1] == ["developer one", "analyst two", "developer two", "analyst one"]
    assert "Wrong file." in project.prompts("developer")[1]


def test_s2_an_agent_that_dies_is_not_retried_and_its_complaint_is_shown(project):
    project.script(developer="echo 'no such model' >&2; exit 1")
    hold = project.run().hold
    assert (hold.reason, project.calls().count("developer one")) == ("agents", 1)
    assert "no such model" in hold.message and hold.remedy


@pytest.mark.parametrize(
    ("limit", "shell"), [("idle", "sleep 600"), ("call", "while :; do echo x; sleep 0.05; done")]
)
def test_h2_a_developer_that_never_ends_has_failed_an_attempt(project, limit, shell):
    project.configure(**{f"{limit}_seconds": 1})
    project.script(developer=[shell, "echo x > a.txt"])
    assert project.run().status == "done"
    assert [x.limit for x in project.events("AgentTimedOut")] == [limit]
    assert [x.status for x in project.events("ContinuationTriggered")] == ["failed"]


def test_a_silent_developer_that_changes_files_is_not_idle(project):
    project.configure(idle_seconds=1.5)
    project.script(developer="for n in 1 2 3 4 5 6 7 8; do echo $n > a.txt; sleep 0.4; done")
    assert project.run().status == "done"
    assert project.events("AgentTimedOut") == []


def test_deferred_checks_carry_a_step_into_the_next_commit(project):
    project.configure(checks=["test ! -e test.txt || test -e code.txt"])
    project.script(
        planner=plan("Write failing tests", "Make them pass"),
        developer=["touch test.txt", "true", "touch code.txt"],
        analyst=[verdict(extra="<checks-deferred/>")] * 2 + [verdict()],
    )
    assert project.run().status == "done"
    assert [x.reason for x in project.events("ClaimRejected")] == ["Nothing was changed."]
    assert project.subjects() == ["Start", "Make them pass"]
    assert project.committed() == ["code.txt", "test.txt"]


def test_a_step_that_needs_no_change_makes_no_commit(project):
    project.script(developer="true", analyst=verdict(extra="<no-change-needed/>"))
    assert project.run().status == "done"
    assert project.subjects() == ["Start"]


def test_tolerated_or_absent_checks_end_as_unchecked(project):
    project.configure(checks=["false"])
    assert project.run().status == "needs_operator"
    project.git("clean", "-fq")
    assert project.run(tolerate_failing=True).unchecked
    project.configure(checks=[])
    state = project.run()
    assert (state.status, state.unchecked) == ("done", True)


def test_a_major_finding_becomes_a_step_and_the_next_pass_sees_only_its_fix(project):
    project.script(
        developer=["echo first > a.txt", "echo second > b.txt"],
        reviewer=[review(("major", "Drops rows."), ("minor", "Long name.")), review()],
    )
    state = project.run()
    assert (state.status, len(state.commits)) == ("done", 2)
    assert "Drops rows." in project.prompts("developer")[1]
    later = project.prompts("reviewer")[1]
    assert "+second" in later and "+first" not in later
    assert [finding.text for finding in state.review.minor] == ["Long name."]


def test_real_runs_emit_all_twenty_development_events(project):
    project.script(analyst=["true", verdict("?"), *[verdict("partial")] * 3, verdict()])
    project.run()
    project.resume()
    assert len(FIELDS) == 20
    assert FIELDS.keys() <= set(types(project))
