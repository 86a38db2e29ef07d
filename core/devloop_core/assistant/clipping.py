"""Cutting text that a model has no room for."""

GAP_ROOM = 50
"""The most characters that the note in place of the cut can take."""


def clipped(text: str, most: int) -> str:
    """At most `most` characters. More of the end is kept, because failures sum up there."""
    if len(text) <= most:
        return text
    kept = max(0, most - GAP_ROOM)
    start, end = text[: kept // 3], text[len(text) - (kept - kept // 3) :]
    return f"{start}\n[… {len(text) - kept} characters left out …]\n{end}"
