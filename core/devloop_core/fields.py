"""Fields of the JSON that a program or server sends. One of an unexpected shape reads as absent."""

import json

_LARGEST = 1e15


class Fields:
    """A JSON object, or an empty one in place of anything else."""

    __slots__ = ("values",)

    def __init__(self, value: object) -> None:
        self.values: dict[str, object] = value if isinstance(value, dict) else {}

    @classmethod
    def parse(cls, line: bytes) -> "Fields":
        try:
            return cls(json.loads(line.decode(errors="replace")))
        except (ValueError, RecursionError):
            return cls(None)

    def __bool__(self) -> bool:
        return bool(self.values)

    def text(self, key: str) -> str:
        value = self.values.get(key)
        return _encodable(value) if isinstance(value, str) else ""

    def texts(self, key: str) -> list[str]:
        value = self.values.get(key)
        items = value if isinstance(value, list) else []
        return [_encodable(item) for item in items if isinstance(item, str)]

    def number(self, key: str) -> float | None:
        """A count, price or time: never negative, infinite or NaN."""
        value = self.values.get(key)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        return float(value) if 0 <= value < _LARGEST else None

    def count(self, key: str) -> int:
        return int(self.number(key) or 0)

    def flag(self, key: str) -> bool:
        return self.values.get(key) is True

    def child(self, key: str) -> "Fields":
        return Fields(self.values.get(key))

    def children(self, key: str) -> "list[Fields]":
        value = self.values.get(key)
        return [Fields(item) for item in value] if isinstance(value, list) else []

    def listing(self) -> str:
        """Every field for a person to read, with text left unescaped."""
        parts = []
        for key, value in self.values.items():
            try:
                shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            except RecursionError:
                shown = "…"
            parts.append(f"{key}:\n{shown}" if "\n" in shown else f"{key}: {shown}")
        return _encodable("\n".join(parts))


def _encodable(text: str) -> str:
    # JSON can spell half a surrogate pair, which no file or terminal accepts.
    return text if text.isascii() else text.encode(errors="replace").decode()
