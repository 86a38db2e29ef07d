"""What journals already hold stays readable. New events and fields with defaults are free."""

import json
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from devloop_core.journal.codec import EVENT_TYPES  # With the commands among them.

# For each event and each value within one: its fields, those that may be absent marked with "?".
PINNED = json.loads((Path(__file__).parent / "format_1" / "fields.json").read_text())


def stored_types(hints):
    for hint in hints:
        if is_dataclass(hint):
            yield hint
            yield from stored_types(get_type_hints(hint).values())
        else:
            yield from stored_types(get_args(hint))


def spelling(kind):
    return [
        field.name + ("" if field.default is field.default_factory is MISSING else "?")
        for field in fields(kind)
    ]


def breaks(pinned, present):
    """The fields that are gone, and those that an old journal could now lack."""
    gone = {name.rstrip("?") for name in pinned} - {name.rstrip("?") for name in present}
    return gone | {name for name in present if not name.endswith("?") and name not in pinned}


def test_no_stored_field_is_renamed_removed_or_added_without_a_default():
    present = {kind.__name__: spelling(kind) for kind in stored_types(EVENT_TYPES.values())}
    assert PINNED.keys() <= present.keys()
    broken = {name: breaks(pinned.split(), present[name]) for name, pinned in PINNED.items()}
    assert {name: found for name, found in broken.items() if found} == {}


@pytest.mark.parametrize(
    ("present", "found"),
    [
        ("a b? c?", set()),
        ("a? b?", set()),
        ("a", {"b"}),
        ("a c?", {"b"}),
        ("a b? c", {"c"}),
        ("a b", {"b"}),
    ],
)
def test_only_a_change_that_old_journals_cannot_meet_is_a_break(present, found):
    assert breaks(["a", "b?"], present.split()) == found
