from xml.sax.saxutils import escape

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

from devloop_core.results import defuse, read_development_result, read_plan, read_review

READERS = {"development-result": read_development_result, "plan": read_plan, "review": read_review}
VALID = {
    "development-result": ["<status>failed</status>", "<summary>", "s", "</summary>"],
    "plan": ["<step>", "<title>", "t", "</title>", "<detail>", "d", "</detail>", "</step>"],
    "review": ["<finding ", 'severity="major"', ">", "f", "</finding>"],
}
HARMLESS = ["<", ">", "&", "&&", "&nbsp;", "<div>", "</b>", "Vec<String>", "<status>", "</status>"]
HARMLESS += ["<!--", "-->", "]]>", " ", "\n", "`", '"', "word", "é", "漢", "<br/>", "--"]
NAMES = [*READERS, "summary", "step", "title", "finding", "no-findings", "files-changed", "file"]
TAGS = [form.format(name) for name in NAMES for form in ("<{}>", "</{}>", "<{}/>")]
PIECES = st.sampled_from(
    [*HARMLESS, *TAGS, "<![CDATA[", "\r", "\x00", "\ud800", "\uffff", "&#13;", "&#xD800;", "&lt;"]
) | st.text(max_size=3)
names = st.sampled_from(list(READERS))
# In a fresh checkout the first draw builds Hypothesis's Unicode tables, which takes seconds.
thorough = settings(max_examples=400, suppress_health_check=[HealthCheck.too_slow])


@st.composite
def damaged(draw, name):
    """A valid document with pieces put in and taken out."""
    parts = [f"<{name}>", *VALID[name], f"</{name}>"]
    for _ in range(draw(st.integers(0, 6))):
        at = draw(st.integers(0, len(parts)))
        parts[at : at + draw(st.sampled_from([0, 0, 0, 1]))] = [draw(PIECES)]
    return "".join(parts)


cases = names.flatmap(lambda name: st.tuples(st.just(name), damaged(name)))


def result(summary, between=""):
    return (
        f"<development-result><status>partial</status>{between}"
        f"<summary>{summary}</summary></development-result>"
    )


@thorough
@given(cases)
def test_any_text_gives_a_value_or_errors_on_real_lines(case):
    name, text = case
    reading = READERS[name](text)
    assert reading.valid != bool(reading.errors)
    for remark in reading.errors + reading.repairs:
        assert remark.line is None or 1 <= remark.line <= text.count("\n") + 1
        (remark.message + remark.excerpt + reading.xml).encode()


@thorough
@given(cases)
def test_the_clean_document_is_xml_and_reads_the_same(case):
    name, text = case
    if (reading := READERS[name](text)).valid:
        assert etree.fromstring(reading.xml).tag == name
        assert READERS[name](reading.xml).value == reading.value


@thorough
@given(cases)
def test_f3_neither_defused_text_nor_an_error_message_is_a_document(case):
    name, text = case
    assert not READERS[name](defuse(text + "\nend", name)).found
    assert not READERS[name]("\n".join(map(str, READERS[name](text).errors))).valid


@thorough
@given(damaged("development-result"), st.booleans())
def test_a_status_is_never_invented(text, stated):
    value = read_development_result(text if stated else text.replace("failed", "")).value
    assert value is None or (stated and value.status == "failed")


@thorough
@given(st.lists(st.sampled_from(HARMLESS)).map("".join))
def test_g4_an_unescaped_summary_loses_nothing(middle):
    summary = f"a{middle}z"
    assert read_development_result(result(summary)).value.summary == summary


@thorough
@given(st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"])))
def test_an_escaped_summary_loses_nothing_and_needs_no_repair(middle):
    reading = read_development_result(result(escape(f"a{middle}z")))
    assert (reading.value.summary, reading.repairs) == (f"a{middle}z", ())


@thorough
@given(st.lists(PIECES, max_size=8), st.lists(PIECES, max_size=8))
def test_no_word_inside_a_valid_document_is_lost(between, inside):
    def numbered(pieces, letter):
        return "".join(f"{piece} {letter}{number}; " for number, piece in enumerate(pieces))

    def without_roots(pieces):
        return [piece for piece in pieces if "development-result" not in piece]

    between, inside = without_roots(between), without_roots(inside)
    reading = read_development_result(result(numbered(inside, "i"), numbered(between, "b")))
    if reading.valid:
        assert all(f"b{number};" in reading.xml for number in range(len(between)))
        assert all(f"i{number};" in reading.xml for number in range(len(inside)))
