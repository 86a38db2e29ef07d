import pytest

from devloop_core.loop.values import Finding, Step
from devloop_core.results import read_plan, read_review

MINOR = '<finding severity="minor">Typo.</finding>'
MAJOR = '<finding severity="major">Wrong.</finding>'
LAST = "<step><title>Last</title><detail>End.</detail></step>"


@pytest.mark.parametrize(
    ("inside", "step"),
    [
        ("<title>A</title>", Step("A")),
        ("<detail>x < 3 && y</detail><TITLE>A\n b</TITLE>", Step("A b", "x < 3 && y")),
        ("<title>Set the <title> tag</title>", Step("Set the <title> tag")),
        ("<title>Return Vec<Plan></title>", Step("Return Vec<Plan>")),
        (
            "<title>A</title><detail>Add a <step> and </step></detail>",
            Step("A", "Add a <step> and </step>"),
        ),
        ("<title>A</title><detail>B</detail> Then C.", Step("A", "B\n\nThen C.")),
        ("<title>A</title><why>B</why>", Step("A", "<why>B</why>")),
    ],
)
def test_steps(inside, step):
    assert read_plan(f"<plan><step>{inside}</step>{LAST}</plan>").value == (
        step,
        Step("Last", "End."),
    )


def test_a_plural_wrapper_is_seen_through():
    assert read_plan(f"<plan><steps>{LAST}</steps></plan>").value == (Step("Last", "End."),)
    assert len(read_review(f"<review><findings>{MINOR}{MAJOR}</findings></review>").value) == 2


@pytest.mark.parametrize(
    ("inside", "cause"),
    [
        ("", "no steps"),
        ("1. Do it", "no steps"),
        ("<step/>", "title is missing"),
        ("<step><title> </title><detail>B</detail></step>", "title is missing"),
        ("<step><title>…</title><detail>…</detail></step>", "placeholder"),
        ("<step><title>A</title><title>B</title></step>", "two titles"),
        (f"<step><title>A</title>{LAST}", "<step> is never closed"),
        (f"<step><title>A</step>{LAST}", "<title> is never closed"),
        (f"<step><title>A</title><detail>B</step>{LAST}", "<detail> is never closed"),
        (f"{LAST}<later>{LAST}</later>", "directly inside"),
    ],
)
def test_rejected_plans(inside, cause):
    [error] = read_plan(f"<plan>{inside}</plan>").errors
    assert cause in error.message


@pytest.mark.parametrize(
    ("attributes", "finding"),
    [
        ('file="a&amp;b.py" line="3" severity="major"', Finding("major", "Bad.", "a&b.py", 3)),
        ("SEVERITY='Critical'", Finding("major", "Bad.")),
        ("severity=nit line=7", Finding("minor", "Bad.", None, 7)),
        ('severity="minor" file="a>b" line="3-9"', Finding("minor", "Bad.", "a>b", 3)),
        ('severity="minor" file="" line="0"', Finding("minor", "Bad.")),
        (f'severity="minor" line="{"9" * 30}"', Finding("minor", "Bad.")),
    ],
)
def test_findings(attributes, finding):
    assert read_review(f"<review><finding {attributes}>Bad.</finding></review>").value == (finding,)


def test_an_explicit_no_findings_is_valid_and_empty():
    reading = read_review("<review><no-findings/></review>")
    assert (reading.value, reading.valid) == ((), True)


def test_a_clean_review_quoted_in_a_finding_does_not_replace_it():
    text = "It prints\n<review><no-findings/></review>\nwhatever happens."
    reading = read_review(f'<review><finding severity="major">{text}</finding></review>')
    assert reading.value == (Finding("major", text),)


@pytest.mark.parametrize(
    ("inside", "cause"),
    [
        ("", "no verdict"),
        ("Looks good to me.", "no verdict"),
        ("<no-findings>false</no-findings>", "no verdict"),
        ("<finding>Bad.</finding>", "no severity"),
        ('<finding severity="medium">Bad.</finding>', '"medium" is not a severity'),
        ('<finding severity="minor" severity="major">Bad.</finding>', "two different values"),
        ('<finding severity="major"/>', "no text"),
        (f"{MAJOR}<no-findings/>", "both findings and"),
        (f'<finding severity="minor">Typo. {MAJOR}', "never closed"),
        (f'{MINOR}<issue severity="major">Wrong.</issue>', "looks like a finding"),
    ],
)
def test_rejected_reviews(inside, cause):
    [error] = read_review(f"<review>{inside}</review>").errors
    assert cause in error.message
