"""A git checkout made of dictionaries, which reports as the real tracker and committer do.

A file's content is a version such as "v7". A formatter only ever appends "+" to it.
"""

from itertools import count

from devloop_core.loop import events as e
from devloop_core.loop.values import Change

OFF_BRANCH = e.OperatorNeeded("branch", "Another branch is checked out.", "Switch back.")


def differing(one, other):
    return tuple(sorted(p for p in one.keys() | other.keys() if one.get(p) != other.get(p)))


def overlay(files, source, paths):
    merged = files | {path: source.get(path) for path in paths}
    return {path: content for path, content in merged.items() if content}


def own(tree):
    return [change.path for change in tree.changes]


class Checkout:
    def __init__(self):
        self._versions = count(1)
        self.stored = {}
        self.parents = {}
        self.disk = {"a.py": "v0", "notes.md": "v0"}
        self.head = self.commit(self.disk, None)
        self.on_branch = True

    def write(self, path):
        self.disk[path] = f"v{next(self._versions)}"

    def reformat(self, tree):
        self.disk |= {path: self.disk[path] + "+" for path in own(tree) if path in self.disk}

    def commit(self, files, parent):
        name = f"commit-{len(self.parents)}"
        self.stored[name], self.parents[name] = dict(files), parent
        return name

    def holds(self, commit):
        tip = self.head
        while tip and tip != commit:
            tip = self.parents[tip]
        return tip == commit

    def moved(self, tree):
        return e.BranchMoved(
            self.head, tuple(each for each in tree.commits if not self.holds(each))
        )

    def store(self, files):
        name = ascii(sorted(files.items()))
        self.stored[name] = dict(files)
        return name

    def touched(self, tree):
        return differing(self.stored.get(tree.seen, self.disk), self.disk)

    def snapshot(self, cause, tree, base):
        paths = differing(base, self.disk)
        changes = tuple(Change("modified", path) for path in paths)
        digest = ascii([(path, self.disk.get(path)) for path in paths]) if paths else ""
        seen = self.store(self.disk)
        return e.SnapshotTaken(cause, seen, self.store(base), self.touched(tree), changes, digest)

    def uncommitted(self):
        return differing(self.stored[self.head], self.disk)

    def _set_aside(self, tree, paths):
        return overlay(self.stored[tree.base], self.disk, set(paths) - set(own(tree)))

    def after_tools(self, tree, cause):
        return self.snapshot(cause, tree, self._set_aside(tree, self.touched(tree)))

    def after_call(self, tree, role):
        if not self.on_branch:
            return [OFF_BRANCH]
        events = [] if self.head == tree.head else [self.moved(tree)]
        touched = self.touched(tree)
        if role == "developer":
            return [*events, self.snapshot("agent", tree, self.stored[tree.base])]
        if not {*own(tree), *self.stored[self.head]}.isdisjoint(touched):
            return [*events, e.OutsideEditsFound(touched, "ask")]
        return events + self._settle(tree, "keep") if touched else events

    def inspect(self, tree, edits):
        if not self.on_branch:
            return [OFF_BRANCH]
        events = [] if self.head == tree.head else [self.moved(tree)]
        touched = self.touched(tree)
        if not touched and not events:
            return [e.TreeInspected(tree.protected)]
        if touched:
            edits = "keep" if set(touched).isdisjoint(self.uncommitted()) else edits
            events.append(e.OutsideEditsFound(touched, edits))
            if edits == "ask":
                return events
        return events + self._settle(tree, edits)

    def _settle(self, tree, edits):
        touched, uncommitted = self.touched(tree), self.uncommitted()
        theirs = dict.fromkeys((*tree.protected, *touched))
        joining = touched if edits == "join" else ()
        protected = tuple(path for path in theirs if path in uncommitted and path not in joining)
        base = self._set_aside(tree, set(protected) & set(touched))
        base = overlay(base, self.stored[self.head], set(theirs) - set(protected))
        return [self.snapshot("operator", tree, base), e.TreeInspected(protected)]

    def discard(self, effect):
        before = self.store(self.disk)
        strays = set(self.touched(effect.tree)) - set(effect.paths)
        self.disk = overlay(self.disk, self.stored[effect.source], effect.paths)
        return [
            e.EditsDiscarded(effect.iteration, effect.paths, before),
            self.snapshot("restore", effect.tree, self._set_aside(effect.tree, strays)),
        ]
