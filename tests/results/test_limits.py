import subprocess
import sys

import pytest

from devloop_core.errors import Problem
from devloop_core.results import defuse, load, read_development_result, read_plan, read_review
from devloop_core.results.documents import MAX_SIZE


def result(summary, between=""):
    return (
        f"<development-result><status>failed</status>{between}"
        f"<summary>{summary}</summary></development-result>"
    )


def test_a_file_may_have_a_byte_order_mark_and_broken_bytes(tmp_path):
    path = tmp_path / "result.xml"
    path.write_bytes(b"\xef\xbb\xbf" + result("caf\xe9").encode("latin-1"))
    assert load(path) == result("caf\ufffd")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named_as_the_cause(tmp_path, encoding):
    path = tmp_path / "result.xml"
    path.write_text(result("Fine."), encoding=encoding)
    assert "UTF-16" in read_development_result(load(path)).errors[0].message


def test_a_huge_or_missing_file_is_a_problem(tmp_path):
    path = tmp_path / "result.xml"
    with pytest.raises(Problem, match="Cannot read"):
        load(path)
    path.write_bytes(b"x" * (MAX_SIZE + 1))
    with pytest.raises(Problem, match="4 MB"):
        load(path)


@pytest.mark.parametrize(
    ("summary", "cause"),
    [
        pytest.param("x" * MAX_SIZE, "4,000,000 characters", id="size"),
        pytest.param("<a>" * 100 + "</a>" * 100, "100 deep", id="depth"),
        pytest.param("<a>" * 100_001, "100,000 tags", id="tags", marks=pytest.mark.slow),
    ],
)
def test_a_document_over_a_limit_is_refused(summary, cause):
    [error] = read_development_result(result(summary)).errors
    assert cause in error.message


def test_too_many_steps_are_refused():
    [error] = read_plan(f"<plan>{'<step><title>A</title></step>' * 2001}</plan>").errors
    assert "2,000 elements" in error.message


def test_a_flood_of_errors_is_cut_short():
    errors = read_review(f"<review>{'<finding>Bad.</finding>' * 500}</review>").errors
    assert (len(errors), errors[-1].message) == (21, "Errors not listed: 480.")


def test_the_size_limit_is_on_the_document_and_not_on_the_output_before_it():
    assert read_development_result("log\n" * (MAX_SIZE // 3) + result("Fine.")).valid


def test_tags_that_never_close_are_not_depth():
    summary = "Vec<String>, " * 1000 + "and so on"
    assert read_development_result(result(summary)).value.summary == summary


@pytest.mark.slow
@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "piece",
    [
        *("<", "&", " ", "\n", "<a", "<a>", "</a>", '<a b="', "<a '\" ", "<!--", "<![CDATA["),
        *("<!--x-->", "<![CDATA[x]]>", "<summary>", "</summary> x", "<summary>x</summary>"),
        *("<development-result>", "a <development-result> b", "</development-result>"),
        *("`<development-result>", "<development-result><a>", "\x1b[1"),
    ],
)
def test_pathological_input_takes_linear_time(piece):
    # Under the limit on tags, so that no early refusal hides the cost. Quadratic would be minutes.
    flood = piece * (90_000 if len(piece) > 2 else 500_000)
    for text in (flood, result(flood), result("Fine.", between=flood)):
        reading = read_development_result(text)
        assert reading.errors or reading.value.status == "failed"
    assert "<development-result" not in defuse(flood, "development-result")


def test_importing_the_reader_does_not_import_lxml():
    code = "import sys, devloop_core.results; sys.exit('lxml' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
