"""Events and state as JSON."""

import json
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from devloop_core.loop import commands  # noqa: F401  (commands register as event types)
from devloop_core.loop.events import EVENT_TYPES, Event

T = TypeVar("T")


@cache
def _adapter(kind: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _members(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def dumps(value: object) -> str:
    text = json.dumps(value, default=_members, ensure_ascii=False)
    # A file name that is not UTF-8 holds lone surrogates. This spells them as JSON escapes.
    return text.encode(errors="backslashreplace").decode()


def loads(kind: type[T], text: str) -> T:
    value: T = _adapter(kind).validate_python(json.loads(text))
    return value


def encode(event: Event) -> str:
    """The public form of an event, which is also the stored one."""
    return dumps({"seq": event.seq, "time": event.time, "type": event.type} | _members(event))


def decode(type_name: str, text: str) -> Event:
    return loads(EVENT_TYPES[type_name], text)
