import pytest

from devloop_core.results import DevelopmentResult, read_development_result

STATUS = "<status>partial</status>"
SUMMARY = "<summary>Half done.</summary>"
HALF_DONE = DevelopmentResult("partial", "Half done.")


def document(*lines):
    return "\n".join(["<development-result>", *lines, "</development-result>"])


def read(*lines):
    return read_development_result(document(*lines))


def test_a_full_document_with_comments_needs_no_repair():
    reading = read_development_result("""<?xml version="1.0" encoding="UTF-8"?>
<development-result>
  <status>partial</status>                          <!-- completed | partial | failed -->
  <summary>Parser done; dates still fail.</summary>
  <files-changed>src/parse.py</files-changed>       <!-- optional, one per line -->
  <next-steps>Handle two-digit years.</next-steps>  <!-- optional -->
  <commit-subject>Parse CSV headers</commit-subject><!-- optional -->
  <no-change-needed/> <checks-deferred/>            <!-- optional -->
</development-result>
""")
    assert reading.value == DevelopmentResult(
        "partial",
        "Parser done; dates still fail.",
        ("src/parse.py",),
        "Handle two-digit years.",
        "Parse CSV headers",
        no_change_needed=True,
        checks_deferred=True,
    )
    assert (reading.repairs, reading.errors) == ((), ())


@pytest.mark.parametrize(
    ("text", "repair", "line"),
    [
        ("Here it is:\n" + document(STATUS, SUMMARY), "before the document", 1),
        (f"```xml\n{document(STATUS, SUMMARY)}\n```", "after the document", 6),
        ("\ufeff" + document(STATUS, SUMMARY), "byte order mark", 1),
        (document(STATUS, SUMMARY).replace("\n", "\r\n"), "CRLF", 1),
        (document(SUMMARY, STATUS), "usual order", 3),
        (document("<STATUS>partial</Status>", SUMMARY), "<STATUS> as <status>", 2),
        (document("<ralph-status>partial</ralph-status>", SUMMARY), "<ralph-status>", 2),
        (document(STATUS, SUMMARY).replace("t-r", "t_r"), "<development_result>", 1),
        (document(STATUS, "<summary>Half \x1b[31mdone\x00.</summary>"), "U+001B", 3),
        (document(STATUS, SUMMARY, "<mood>fine</mood>"), "<mood>fine</mood>", 4),
        (document(STATUS, "by the way", SUMMARY), "by the way", 3),
        (document(STATUS, '<summary lang="en">Half done.</summary>'), 'lang="en"', 3),
        (document("<status>Incomplete</status>", SUMMARY), '"Incomplete" as "partial"', 2),
        (document("<status>**partial**</status>", SUMMARY), 'as "partial"', 2),
        (document(STATUS, SUMMARY, STATUS), "repeat", 4),
    ],
)
def test_each_repair_is_listed_with_its_line(text, repair, line):
    reading = read_development_result(text)
    assert reading.value == HALF_DONE
    assert [remark.line for remark in reading.repairs if repair in remark.message] == [line]


@pytest.mark.parametrize(
    "summary",
    [
        "a && b, Vec<String>, x < 3",
        "wrapped it in <div> and dropped a </b>",
        "the <status> element",
        "it printed <status>completed</status> too early",
        "added <details><summary>More</summary></details> to the page",
        "two: <summary>a</summary> and <summary>b</summary>",
        "documented with a <summary> tag",
        "removed a stray </summary> tag",
        "it ends with `</summary>`, then `</development-result>`",
        "the <development-result> root",
        "it stops at </development-result> now",
        "removed <!-- TODO --> and a lone <!--",
        "handles <![CDATA[ without an end",
        "a ]]> b &nbsp; &copy; &#0; &#x110000; AT&T",
        "it reads\n" + document("<status>completed</status>", "<summary>x</summary>") + "\nwell",
        "first\n\n    indented\nlast",
    ],
)
def test_g4_text_that_looks_like_markup_stays_intact(summary):
    reading = read(STATUS, f"<summary>{summary}</summary>", "<next-steps>Go on.</next-steps>")
    assert reading.value == DevelopmentResult("partial", summary, next_steps="Go on.")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a &amp;&amp; b &lt; c&#10;d &#x41; &amp;lt;", "a && b < c\nd A &lt;"),
        (
            "<![CDATA[&amp; </summary></development-result>]]>",
            "&amp; </summary></development-result>",
        ),
        ("a <![CDATA[<b>]]> &gt; c", "a <b> > c"),
        ("\n    one\n      two\n  ", "one\n  two"),
    ],
)
def test_proper_xml_is_decoded_without_a_repair(written, meant):
    reading = read(STATUS, f"<summary>{written}</summary>")
    assert (reading.value.summary, reading.repairs) == (meant, ())


def test_declared_entities_are_never_expanded(tmp_path):
    (tmp_path / "note").write_text("from a file")
    doctype = f'<!DOCTYPE r [<!ENTITY a "inline"><!ENTITY b SYSTEM "file://{tmp_path}/note">]>\n'
    reading = read_development_result(doctype + document(STATUS, "<summary>&a; &b;</summary>"))
    assert reading.value.summary == "&a; &b;"


@pytest.mark.parametrize(
    ("listed", "paths"),
    [
        ("\n  a.py\n  my dir/b.py\n", ("a.py", "my dir/b.py")),
        ("- a.py\n* `b.py`\n3. -c.py", ("a.py", "b.py", "-c.py")),
        ("<file>a.py</file><FILE>b.py</FILE>", ("a.py", "b.py")),
        ('<file path="a.py"/><file change="new">b.py</file>', ("a.py", "b.py")),
        ("", ()),
        ("(none)", ()),
    ],
)
def test_file_lists(listed, paths):
    reading = read(STATUS, SUMMARY, f"<files-changed>{listed}</files-changed>")
    assert reading.value.files_changed == paths


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("<no-change-needed/>", True),
        ("<no-change-needed>True</no-change-needed>", True),
        ("<no-change-needed>false</no-change-needed>", False),
        ('<no-change-needed value="false"/>', False),
        ("<!-- <no-change-needed/> -->", False),
        ("I left out `<no-change-needed/>`", False),
    ],
)
def test_a_flag_is_set_only_where_that_is_meant(written, meant):
    assert read(STATUS, SUMMARY, written).value.no_change_needed is meant


def test_a_commit_subject_is_one_line():
    reading = read(STATUS, SUMMARY, "<commit-subject>Parse\n  headers</commit-subject>")
    assert reading.value.commit_subject == "Parse headers"


def test_what_has_no_place_survives_in_the_clean_document():
    reading = read(STATUS, "loose -- words", SUMMARY, "<risk>the cache</risk>", "<!-- aside -->")
    for words in ("loose - - words", "<risk>the cache</risk>", "aside"):
        assert f"<!-- {words} -->" in reading.xml


@pytest.mark.parametrize(
    ("lines", "cause", "line"),
    [
        ([SUMMARY], "status is missing", 1),
        (["<status/>", SUMMARY], "status is missing", 2),
        (["<status>ok</status>", SUMMARY], '"ok" is not a status', 2),
        (["<status>not completed</status>", SUMMARY], "is not a status", 2),
        (["<status>completed | partial | failed</status>", SUMMARY], "is not a status", 2),
        ([STATUS, SUMMARY, "<status>done</status>"], 'both "partial" and "completed"', 4),
        (["<summary>It is <status>completed</status></summary>"], "status is missing", 1),
        (["<tests><status>completed</status></tests>", SUMMARY], "status is missing", 1),
        (["<!-- <status>completed</status> -->", SUMMARY], "status is missing", 1),
        ([STATUS], "summary is missing", 1),
        ([STATUS, "<summary> &#10; </summary>"], "summary is missing or empty", 3),
        ([STATUS, "<summary>…</summary>"], "placeholder", 3),
        ([STATUS, "<summary>Half"], "<summary> is never closed", 3),
        ([STATUS, SUMMARY, "Go on.</next-steps>"], "closes nothing", 4),
        ([STATUS, SUMMARY, "<checks-deferred>maybe</checks-deferred>"], "takes no text", 4),
    ],
)
def test_a_rejection_names_its_cause_and_line(lines, cause, line):
    reading = read(*lines)
    [error] = reading.errors
    assert cause in error.message
    assert (error.line, error.excerpt) == (line, document(*lines).split("\n")[line - 1])
    assert (reading.valid, reading.found, reading.xml) == (False, True, document(*lines))


def test_a_status_attribute_cannot_be_overruled():
    reading = read_development_result(
        f'<development-result status="failed">{STATUS}{SUMMARY}</development-result>'
    )
    assert 'both "failed" and "partial"' in reading.errors[0].message


def test_all_errors_come_at_once_with_the_lines_of_the_whole_text():
    text = "one\r\ntwo\r\n" + document("<summary/>", f"<status>{'x' * 500}</status>")
    errors = read_development_result(text).errors
    assert [error.line for error in errors] == [4, 5]
    assert len(errors[1].excerpt) <= 120
