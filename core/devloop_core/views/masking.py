"""Taking secrets and local paths out of text that is about to leave the machine."""

import re
from collections.abc import Iterable, Mapping

from devloop_core.views.text import plain

MASK = "[masked]"
_SHORTEST_VALUE = 6
"""A shorter one, such as `true` or a port, would be found all over ordinary text."""

_WORD = r"(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?<![a-z])(?:pass|pwd|auth|dsn))"
_KEY = r"(?:api|access|private|secret|signing|encryption|account|license)[_-]?key|(?<=_)key"
_SECRET_NAME = re.compile(rf"(?i)(?:{_WORD}|{_KEY}|webhook|cookie)(?![a-z])")
_NAMES_A_PLACE = re.compile(r"(?i)^(?:OLD)?PWD$|_(?:FILE|PATH|DIR|SOCK)$")

# Repeats that can fail late are bounded, so that no text takes more than linear time.
_TOKENS = (
    r"(?:gh[pousr]|github_pat|npm|hf|gsk|dop_v1|shpat|whsec)_\w{20,}",
    r"(?:sk|xai|glpat|pypi|xox[a-z]|xapp)-[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{16,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"(?:AIza|ya29\.)[\w-]{30,}",
    r"SG\.[\w-]{16,64}\.[\w-]{16,}",
    r"(?<![_-])eyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]*",
)
_VALUE = r"""(?:"[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s,;&]+)"""
_SHAPES = tuple(
    re.compile(pattern)
    for pattern in (
        # To the end of the text if the key is cut off.
        r"(?s)()-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:-----END [A-Z ]{1,40}-----|\Z)",
        rf"()(?<![A-Za-z0-9])(?:{'|'.join(_TOKENS)})",
        # A title is stored cut short, and a word that long may be the start of a secret.
        r"()(?<!\S)\S{24,60}…\Z",
        r"(://)[^\s/]{1,500}(?=@)",
        r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]+",
        r"(?i)(\bauthorization[\"']?: *[\"']?(?:basic|bearer|token) +)[\w.~+/=-]+",
        r"(?i)(\bbearer +)(?=[\w.~+/=-]{0,100}\d)[\w.~+/=-]{16,}",
        rf"(?i)((?:{_WORD}|{_KEY})(?:_\w{{1,30}})?[\"']? {{0,8}}(?::=|=>|=(?!=)) {{0,8}}){_VALUE}",
        rf"(?i)(?<![\w-])(--[\w-]{{0,30}}(?:{_WORD}|{_KEY}) +)(?!-){_VALUE}",
        # Prose has colons too ("the token: it expires"), so a plain word after one is spared.
        rf"(?i)((?:{_WORD}|{_KEY})[\"']?: {{0,8}})(?![a-z]{{1,12}}(?:[\s.,;]|\Z)){_VALUE}",
    )
)
_ASSIGNMENT = re.compile(
    r"""(?m)^[ \t]*(?:export +)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*))"""
)


def secret_variables(environment: Mapping[str, str]) -> list[str]:
    return [
        value
        for name, value in environment.items()
        if _SECRET_NAME.search(name) and not _NAMES_A_PLACE.search(name)
    ]


def dotenv_values(text: str) -> list[str]:
    """All of them, but for a plain word under a harmless name, such as `MODE=production`."""
    values = []
    for name, double, single, bare in _ASSIGNMENT.findall(text):
        value = double or single or bare.partition(" #")[0].strip()
        if _SECRET_NAME.search(name) or not re.fullmatch(r"[a-z]{,12}", value):
            values.append(value)
    return values


class Mask:
    """Apply it before text is shortened: half a secret is no longer recognised."""

    def __init__(self, values: Iterable[str] = (), places: Mapping[str, str] | None = None) -> None:
        """`places` gives, for each local folder, what to write in its stead."""
        lines = {line.strip() for value in values for line in plain(value).split("\n")}
        self._values = _longest_first(line for line in lines if len(line) >= _SHORTEST_VALUE)
        self._places = {path: name for path, name in (places or {}).items() if path != "/"}

    def __call__(self, text: str) -> str:
        # First, since a colour code in the middle of a secret would hide it.
        text = plain(text)
        for value in self._values:
            text = text.replace(value, MASK)
        for shape in _SHAPES:
            text = shape.sub(rf"\1{MASK}", text)
        for path in _longest_first(self._places):
            text = re.sub(rf"(?<![\w.]){re.escape(path)}(?![\w-])", self._places[path], text)
        return text


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=lambda text: (-len(text), text))
