"""Syntax colours from the theme, one line at a time, so that only what is in view costs anything.

The price is that the middle of a long string or comment is coloured as code.
"""

from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from textual.content import Content

from devloop_tui.drawing.ink import ACCENT, MUTED, WARNING, ink

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LONGEST_COLOURED = 500
"""Lexers are made of regular expressions, some of which crawl through minified code."""

_STYLES = {
    ("Comment",): f"italic {MUTED}",
    ("Keyword",): "$text-secondary",
    ("Operator", "Word"): "$text-secondary",
    ("Literal", "String"): WARNING,
    ("Literal", "Number"): "$text-accent",
    ("Name", "Attribute"): "$text-accent",
    ("Name", "Entity"): "$text-accent",
    ("Name", "Builtin"): ACCENT,
    ("Name", "Class"): f"bold {ACCENT}",
    ("Name", "Decorator"): ACCENT,
    ("Name", "Function"): ACCENT,
    ("Name", "Tag"): ACCENT,
    ("Generic", "Heading"): f"bold {ACCENT}",
    ("Generic", "Subheading"): f"bold {ACCENT}",
}


def lexer_for(path: str) -> "Lexer | None":
    """Slow the first time for each kind of file."""
    name = PurePosixPath(path)
    return _lexer(f"file{name.suffix}" if name.suffix else name.name)


@lru_cache(maxsize=256)
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    kind = find_lexer_class_for_filename(name)
    return kind() if kind else None


def coloured(line: str, path: str) -> Content | str:
    """What cannot be coloured comes back as it is, for a `Line` to make safe and to fold."""
    lexer = lexer_for(path)
    if lexer is None or len(line) > LONGEST_COLOURED:
        return line
    text = ink(line)
    for start, token, value in lexer.get_tokens_unprocessed(text.plain + "\n"):
        style = _STYLES.get(tuple(token)[:2]) or _STYLES.get(tuple(token)[:1])
        if style and start < len(text):
            text = text.stylize(style, start, min(len(text), start + len(value)))
    return text
