"""Limits that the operator types while a run goes on, held to the rules of `[limits]`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from difflib import get_close_matches

from pydantic import ValidationError

from devloop_core.config.mistakes import explain
from devloop_core.config.settings import Settings
from devloop_core.errors import Problem
from devloop_core.loop.commands import LimitsChanged
from devloop_core.loop.values import Limits

KEYS = tuple(field.name for field in fields(Limits))
NO_LIMIT = "none"


def spelt(value: float | None) -> str:
    return NO_LIMIT if value is None else str(value).removesuffix(".0")


def change_limits(typed: Mapping[str, str]) -> LimitsChanged:
    """Raises a Problem for an unknown key, or for a value that a file could not hold either."""
    for key in typed:
        if key not in KEYS:
            raise Problem(f'There is no limit called "{key}".', _nearest(key))
    try:
        table = {key: _value(text.strip()) for key, text in typed.items()}
        limits = Settings.model_validate({"limits": table}).limits
    except ValidationError as error:
        (*_, key), cause, _ = explain(error)
        cause = cause.replace("limits.", "").replace(", without quotes", "")
        raise Problem(cause, f"Its default is {spelt(getattr(Limits(), key))}.") from None
    return LimitsChanged({key: getattr(limits, key) for key in typed})


def _value(text: str) -> object:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return None if text.lower() == NO_LIMIT else text


def _nearest(key: str) -> str:
    nearest = get_close_matches(key.lower(), KEYS, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Use one of: {', '.join(KEYS)}."
