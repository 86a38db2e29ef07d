"""What one turn of an ACP session used.

Agents report totals for the session. So that a continued one is not counted twice, a reply's
`conversation` carries the totals so far beside the session's id.
"""

import json

from devloop_core.fields import Fields
from devloop_core.loop.values import Usage


class Meter:
    def __init__(self, conversation: str | None) -> None:
        earlier = Fields.parse((conversation or "").encode())
        self.session = earlier.text("session")
        self._before = earlier.child("totals")
        self._totals: dict[str, float] = {}
        self._of_turn = Fields(None)

    def update(self, update: Fields) -> None:
        if tokens := update.child("cumulativeUsage"):
            self._totals |= _tokens(tokens)
        cost = update.child("cost")
        # Agents say 0 for a model whose price they do not know.
        if cost.text("currency") == "USD" and (amount := cost.number("amount")):
            self._totals["cost"] = amount

    def close(self, answer: Fields) -> None:
        """Older agents give the tokens only here, and not for the whole session."""
        self._of_turn = answer.child("usage")

    def conversation(self, session: str) -> str:
        return json.dumps({"session": session, "totals": self._before.values | self._totals})

    def usage(self) -> Usage:
        used = _tokens(self._of_turn)
        for name, total in self._totals.items():
            before = self._before.number(name) or 0
            # A total that fell was begun again by the new process.
            used[name] = total - before if total >= before else total
        tokens = int(used["input"]), int(used["cached"]), int(used["output"])
        return Usage(*tokens, used.get("cost"), cache_write_tokens=int(used["stored"]))


def _tokens(usage: Fields) -> dict[str, float]:
    given, written = usage.count("inputTokens"), usage.count("outputTokens")
    cached, stored = usage.count("cachedReadTokens"), usage.count("cachedWriteTokens")
    # The protocol counts cached tokens among the input, but some agents put them beside it.
    if cached + stored > given or usage.count("totalTokens") >= given + written + cached + stored:
        given += cached + stored
    return {"input": given - cached, "cached": cached, "stored": stored, "output": written}
