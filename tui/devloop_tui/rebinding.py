"""Reads `[keys]` from the operator's config.toml, and checks it against every screen.

It imports all the screens, so it is itself imported in a thread, after the first frame.
"""

import pkgutil
import re
import sys
from collections.abc import Iterator
from difflib import get_close_matches
from importlib import import_module

from textual.binding import Binding
from textual.keys import KEY_ALIASES, Keys, key_to_character
from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from devloop_core.config.document import Document
from devloop_core.config.loading import user_document
from devloop_core.config.settings import Settings
from devloop_core.errors import Problem
from devloop_tui import screens
from devloop_tui.keymap import declared

_MODIFIERS = re.compile(r"^((ctrl|alt|shift|super)\+)+")
_NAMED = {key.value for key in Keys} | {"space"}
_SENT_AS = {alias: key for key, aliases in KEY_ALIASES.items() for alias in aliases if "+" in alias}
_SENT_AS.pop("ctrl+j", None)
_ALWAYS_QUITS = "ctrl+c"


def read_keymap(app: type) -> dict[str, str]:
    """Keys by binding id. Raises a Problem that names the line at fault."""
    document = user_document()
    table = Settings.model_validate(document.validated()).keys if document else {}
    if not (document and table):
        return {}
    scopes = list(_scopes(app))
    ids = sorted({binding.id for scope in scopes for binding in scope if binding.id})
    chosen: dict[str, list[str]] = {}
    for name, keys in table.items():
        if name not in ids:
            guess = "".join(f"Did you mean `{id}`? " for id in get_close_matches(name, ids, 1))
            remedy = f"{guess}The help shows each key's id at the end of its line."
            raise _blame(document, name, f"no key has the id `{name}`.", remedy)
        chosen[name] = [_key(document, name, key.strip()) for key in keys.split(",")]
    for scope in scopes:
        _refuse_clashes(document, chosen, scope)
    return {name: ",".join(keys) for name, keys in chosen.items()}


def _blame(document: Document, name: str, cause: str, remedy: str) -> Problem:
    return document.problem(("keys", *name.split(".")), cause, remedy)


def _key(document: Document, name: str, typed: str) -> str:
    bare = _MODIFIERS.sub("", typed)
    if typed == _ALWAYS_QUITS:
        cause = f"`{name}` cannot have {typed}, which always quits."
    elif typed in _SENT_AS:
        cause = f"`{name}` cannot have {typed}, which terminals send as {_SENT_AS[typed]}."
    elif not (bare in _NAMED or (bare.isprintable() and key_to_character(bare))):
        cause = f"`{name}` names something that is not a key."
    else:
        return next(iter(Binding.make_bindings([Binding(typed, "")]))).key
    remedy = 'Write a key like "x", "X", "comma", "f5" or "ctrl+x", or several like "x,f5".'
    raise _blame(document, name, cause, remedy)


def _refuse_clashes(document: Document, chosen: dict[str, list[str]], scope: list[Binding]) -> None:
    """Bindings that share a key by default are meant to, so only a new key can clash."""
    for name in filter({binding.id for binding in scope}.__contains__, chosen):
        new = set(chosen[name]) - {binding.key for binding in scope if binding.id == name}
        for other in scope:
            taken = new.intersection(chosen.get(other.id or "", [other.key]))
            if taken and other.id != name:
                holder = f"`{other.id}`" if other.id else f"“{other.description}”"
                raise _blame(
                    document,
                    name,
                    f"`{name}` clashes with {holder}: both have the key {min(taken)}.",
                    "Choose another key" + (f", or move {holder} too." if other.id else "."),
                )


def _scopes(app: type) -> Iterator[list[Binding]]:
    """For each screen, the bindings that can be active on it."""
    for found in pkgutil.walk_packages(screens.__path__, f"{screens.__name__}."):
        import_module(found.name)
        for kind in _classes(found.name):
            if issubclass(kind, Screen) and kind.__module__ == found.name:
                modal = issubclass(kind, ModalScreen)
                outer = [] if modal else [app]
                # What a dialog's fixed keys do comes second to what the operator gave a pane.
                fixed = modal and not any(binding.id for binding in declared(kind))
                inner = [] if fixed else sorted(_widgets(found.name, set()), key=str)
                yield [binding for each in (kind, *inner, *outer) for binding in declared(each)]


def _classes(module: str) -> list[type[Widget]]:
    return [
        value
        for value in vars(sys.modules[module]).values()
        if isinstance(value, type)
        and issubclass(value, Widget)
        and value.__module__.startswith("devloop_tui")
    ]


def _widgets(module: str, found: set[type]) -> set[type]:
    """Those that a module imports, and those that they are made of."""
    for kind in _classes(module):
        if kind not in found and not issubclass(kind, Screen):
            found.add(kind)
            _widgets(kind.__module__, found)
    return found
