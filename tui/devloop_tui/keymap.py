"""Bindings as they are in effect, after the operator's `[keys]`. All that shows a key asks here."""

from collections.abc import Iterable

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.dom import DOMNode

from devloop_tui.drawing.ink import KEY, ink


def declared(kind: type) -> list[Binding]:
    """One for each key that our own classes bind, leaving out what Textual's bring."""
    found: dict[str, list[Binding]] = {}
    for base in kind.__mro__:
        if base.__module__.startswith("devloop_tui"):
            own = list(Binding.make_bindings(vars(base).get("BINDINGS", ())))
            for binding in own:
                found.setdefault(binding.key, [b for b in own if b.key == binding.key])
    return [binding for bindings in found.values() for binding in bindings]


def in_effect(node: DOMNode, bindings: Iterable[BindingType]) -> list[Binding]:
    """One for each key, in the order given."""
    keymap = node.app._keymap
    found: list[Binding] = []
    for binding in Binding.make_bindings(bindings):
        if keys := keymap.get(binding.id or ""):
            found += [binding.with_key(key, None) for key in keys.split(",")]
        else:
            found.append(binding)
    return list(dict.fromkeys(found))


def key_for(node: DOMNode, default: str) -> str:
    """What to press, on that node's screen, for what is shown as `default` unless rebound."""
    show = node.app.get_key_display
    meant = [binding for binding in declared(type(node.screen)) if show(binding) == default]
    return show(in_effect(node, meant)[0]) if meant else default


def rebound(node: DOMNode, text: Content) -> Content:
    """The text, with the key of each hint in it replaced by the one in effect."""
    for start, end, style in sorted(text.spans, key=lambda span: -span.start):
        if style == KEY:
            key = ink(" ".join(key_for(node, k) for k in text.plain[start:end].split()), KEY)
            text = Content.assemble(text[:start] if start else "", key, text[end:])
    return text


def explanation(binding: Binding) -> str:
    return binding.tooltip or binding.description
