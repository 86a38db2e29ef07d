import pytest

from devloop_core.results import EXAMPLES, defuse, read_development_result, read_plan, read_review

READERS = {"development-result": read_development_result, "plan": read_plan, "review": read_review}
INSIDES = {
    "development-result": "<status>failed</status>\n<summary>{}</summary>",
    "plan": "<step>\n<title>{}</title>\n</step>",
    "review": '<finding severity="major">{}</finding>',
}


@pytest.fixture(params=READERS)
def name(request):
    return request.param


def answer(name, words="the real one"):
    return f"<{name}>\n{INSIDES[name].format(words)}\n</{name}>"


def finds_the_real_one(name, text):
    value = READERS[name](text).value
    return value is not None and value == READERS[name](answer(name)).value


def prompt(name):
    diff = "".join(f"+{line}\n" for line in answer(name, "in the diff").splitlines())
    quoted = defuse(f"{diff}+<!-- half a comment\n+<![CDATA[\n{answer(name, 'in a log')}", name)
    return f"Answer with one <{name}> document:\n\n{EXAMPLES[name]}\n\nThe diff:\n{quoted}\n"


def test_f3_an_echoed_prompt_is_no_result(name):
    reading = READERS[name](prompt(name))
    assert not reading.valid
    assert any("placeholder" in error.message for error in reading.errors)


def test_f3_an_example_with_only_its_keyword_filled_in_is_no_result(name):
    text = EXAMPLES[name].replace("[one word: completed, partial or failed]", "completed")
    assert not READERS[name](text.replace("[major or minor]", "minor")).valid


def test_f3_an_answer_after_an_echoed_prompt_counts(name):
    assert finds_the_real_one(name, prompt(name) + answer(name) + "\n--> ]]>")


@pytest.mark.parametrize(
    "respell",
    [str, str.upper, lambda text: text.replace("t-r", "t_r"), lambda text: f"+{text}"],
)
@pytest.mark.parametrize("prefix", ["", "ralph-", "Ralph_"])
def test_f3_a_defused_document_is_not_found(name, respell, prefix):
    text = respell(answer(name).replace(f"{name}>", f"{prefix}{name} >"))
    assert READERS[name](text).valid
    assert not READERS[name](defuse(text, name)).found
    assert defuse(text, name).count("‹") == 2


def test_defusing_leaves_other_tags_alone():
    text = "<planet> <plan-b> <step> <review> a < plan"
    assert defuse(text, "plan") == text


@pytest.mark.parametrize(
    "text",
    [
        "{draft}\nOn second thoughts:\n{real}",
        "{draft}{real}",
        "{cut}\nLet me start again.\n{real}\nThat is all.",
        "{cut} Sorry: {real}",
        "I will write a <{name}> now. {real} Done.",
        "{real}\nI put it in `<{name}>` as asked.",
        "{real}\nIt is between `<{name}>` and `</{name}>`.",
        "{real}\nIt starts with <{name}> and ends with </{name}>.",
        "{real}\nThe <{name}> above has one <step>, <status> or <finding>.",
        "{real}\nThe form is `<{name}>…</{name}>`",
        "{real}\nIt begins `<{name}><step>`, as it should.",
        "{real}\nOtherwise I would have said `{draft_line}`.",
        "{real}\nIt returns List<{name}>",
        "The answer is `{real_line}`.",
        "{draft}\n`{real_line}`",
    ],
)
def test_the_last_real_document_counts(name, text):
    draft, real = answer(name, "a draft"), answer(name)
    text = text.format(
        name=name,
        draft=draft,
        real=real,
        cut=draft.partition("draft")[0],
        draft_line=draft.replace("\n", ""),
        real_line=real.replace("\n", ""),
    )
    assert finds_the_real_one(name, text)


@pytest.mark.parametrize("earlier", [False, True])
def test_a_last_document_cut_off_anywhere_is_rejected(name, earlier):
    before = answer(name, "a draft") + "\nCorrected:\n" if earlier else ""
    for length in range(2, len(answer(name))):
        reading = READERS[name](before + answer(name)[:length])
        assert (reading.found, reading.xml) == (True, answer(name)[:length])
        assert "cut off" in reading.errors[0].message


def test_a_cut_off_review_is_not_replaced_by_one_that_it_quotes():
    text = '<review><finding severity="major">It prints <review><no-findings/></review> even if'
    assert "cut off" in read_review(text).errors[0].message


def test_an_invalid_last_document_is_not_replaced_by_an_earlier_one():
    text = "<review><no-findings/></review> No, wait: <review>the lock is never freed</review>"
    assert "no verdict" in read_review(text).errors[0].message


@pytest.mark.parametrize("text", ["", "Shall I go on?", "I would write `<plan>`.", "<planet/>"])
def test_f2_text_without_a_document_is_not_found(name, text):
    reading = READERS[name](text)
    assert (reading.found, reading.value) == (False, None)
    assert name in reading.errors[0].message
