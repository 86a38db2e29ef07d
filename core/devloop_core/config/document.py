"""One TOML file of settings: parsed, validated, and blamed by line when it is wrong."""

import re
import tomllib
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from devloop_core.config.mistakes import Key, explain
from devloop_core.config.settings import Settings
from devloop_core.errors import Problem

_POSITION = re.compile(r" \(at line (\d+), column \d+\)$")
_MARKER = "devloop-marks-this-key"
_MENTIONS_TRIED = 50
# What comes along from a web page or a word processor, and looks right to the eye.
_PASTED = {
    r"^\s*```": "Remove the code fence around the settings.",
    r"[^\S \t]": "Replace the no-break space in that line with a plain one.",
    "[“”‘’]": 'Replace the curly quotes in that line with straight ones: ".',
}


@dataclass(frozen=True, slots=True)
class Document:
    path: Path
    text: str

    def validated(self) -> dict[str, Any]:
        """The keys that the file sets, without defaults, so that files can be merged."""
        table = self._parsed()
        try:
            Settings.model_validate(table)
        except ValidationError as error:
            raise self.problem(*explain(error)) from None
        return table

    def problem(self, key: Key, cause: str, remedy: str) -> Problem:
        return Problem(f"{self._place(self._line_of(key))}: {cause}", remedy)

    def _parsed(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except RecursionError:
            raise Problem(f"{self.path} is nested too deeply.", "Remove the nesting.") from None
        except ValueError as error:
            position = _POSITION.search(str(error))
            line = int(position[1]) if position else None
            raise Problem(
                f"{self._place(line)}: this is not valid TOML: {_POSITION.sub('', str(error))}.",
                self._syntax_remedy(line),
            ) from None

    def _syntax_remedy(self, line: int | None) -> str:
        text = self.text.split("\n")[line - 1] if line else ""
        for pattern, remedy in _PASTED.items():
            if re.search(pattern, text):
                return remedy
        return 'Write each key once, as key = "text", key = 3 or key = ["a", "b"].'

    def _place(self, line: int | None) -> str:
        return f"{self.path}, line {line}" if line else str(self.path)

    def _line_of(self, key: Key) -> int | None:
        """tomllib keeps no positions, so rename each mention and see which one was the key."""
        *tables, name = key
        mentions = re.finditer(rf"(?<![\w-]){re.escape(name)}(?=[\"']?[ \t]*[=.\]])", self.text)
        for mention in islice(mentions, _MENTIONS_TRIED):
            before, after = self.text[: mention.start()], self.text[mention.end() :]
            try:
                table = tomllib.loads(before + _MARKER + after)
            except tomllib.TOMLDecodeError:
                continue
            for parent in tables:
                table = table.get(parent, {})
            if _MARKER in table:
                return before.count("\n") + 1
        return None
