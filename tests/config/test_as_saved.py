"""Settings as editors save them, and as they are pasted."""

import pytest

from devloop_core.config.loading import load
from devloop_core.errors import Problem


@pytest.fixture
def settings_of(tmp_path):
    def read(text):
        (tmp_path / "saved.toml").write_bytes(text.encode())
        return load(tmp_path, tmp_path / "saved.toml").settings

    return read


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_byte_order_mark_and_any_line_ends_are_read(settings_of, end):
    assert settings_of(f'\ufeff# Ours{end}checks = ["café"]{end}').checks == ("café",)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("checks =\xa0[]", "no-break space"), ("checks = [“a”]", "curly"), ("```toml", "code fence")],
)
def test_what_was_pasted_along_is_named(settings_of, line, cause):
    with pytest.raises(Problem, match="line 2") as refusal:
        settings_of(f"# Ours\n{line}\n")
    assert cause in refusal.value.remedy
