"""The footer: the keys that work now. Unlike Textual's, it drops keys rather than cut one off."""

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from devloop_tui.drawing.ink import hint
from devloop_tui.keymap import in_effect

GAP = 2
ALWAYS = 2
"""The last keys, help and the way out, are never dropped."""


class KeyBar(Widget):
    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._redraw)
        self.watch(self.screen, "maximized", self._redraw, init=False)

    def _redraw(self, _: object) -> None:
        self.refresh()

    def _offered(self) -> list[tuple[str, Content]]:
        """The screen's keys in the order that it declares them, but Tab and Escape last."""
        active = self.screen.active_bindings
        own = in_effect(self, (binding for _, binding in self.screen._bindings))
        declared = dict.fromkeys(binding.key for binding in own)
        bindings = [active[key].binding for key in declared if key in active]
        bindings = [binding for binding in bindings if binding.show]
        bindings.sort(key=lambda binding: (binding.key == "escape", binding.key == "tab"))
        if self.screen.maximized:  # Escape ends the zoom before it does anything else.
            bindings = [
                Binding("escape", "", "Unzoom"),
                *(b for b in bindings if b.key != "escape"),
            ]
        # The app's keys go before the screen's last, so they are the first to be dropped.
        shared = [
            binding
            for node, binding, *_ in active.values()
            if node is self.app and binding.action in ("palette", "help")
        ]
        at = max(0, len(bindings) - ALWAYS + any(b.action == "help" for b in shared))
        bindings[at:at] = shared
        by_action = {b.action: b for b in reversed(bindings)}
        offered = [
            (binding.key, hint(self.app.get_key_display(binding), binding.description))
            for binding in bindings
            if by_action.get(binding.action) is binding
        ]
        while len(offered) > ALWAYS and (
            sum(text.cell_length + GAP for _, text in offered) - GAP > self.size.width
        ):
            del offered[-ALWAYS - 1]
        return offered

    def render(self) -> Content:
        return Content(" " * GAP).join([text for _, text in self._offered()])

    def on_click(self, event: events.Click) -> None:
        x = event.get_content_offset_capture(self).x
        for key, text in self._offered():
            if 0 <= x < text.cell_length:
                self.app.simulate_key(key)
            x -= text.cell_length + GAP
