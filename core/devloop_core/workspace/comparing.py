"""Diffs of a run for someone who only looks, also while an agent writes.

All goes through an index and an object directory that are thrown away, so nothing is stored and
the runner, which may be taking a snapshot at that moment, is not disturbed.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from devloop_core.loop.state import Tree
from devloop_core.workspace.diffs import FileDiff, read_diff
from devloop_core.workspace.exclusions import stored_exclusions
from devloop_core.workspace.git import Git
from devloop_core.workspace.snapshots import (
    INDEX_FILE,
    copy_index,
    differences_of,
    scan_of,
    set_entries,
    update_paths,
)
from devloop_core.workspace.tracker import admitted


@dataclass(frozen=True)
class Span:
    """From one snapshot to another, or, without `new`, to the files as they are now.

    With `commits`, which are the run's origin and head, it is those commits and that change.
    """

    old: str
    new: str | None
    commits: tuple[str | None, str | None] | None = None


def compare(root: Path, folder: Path, tree: Tree, span: Span) -> list[FileDiff]:
    """`folder` is the run's."""
    with TemporaryDirectory(prefix="devloop-diff-") as scratch:
        git = throwaway(Git(root), Path(scratch))
        new = span.new
        if new is None:
            copy_index(folder / INDEX_FILE, Path(scratch, "index"))
            scan = scan_of(git)
            untracked, _ = admitted(stored_exclusions(root, folder), root, scan, tree)
            update_paths(git, (*scan.changed, *untracked))
            new = git("write-tree")
        if span.commits is None:
            return read_diff(git, span.old, new)
        # Not from the first snapshot: what the operator has edited since is not the run's work.
        origin, head = (commit or git("mktree") for commit in span.commits)
        if pending := differences_of(git, span.old, new):
            git("read-tree", head)
            set_entries(git, {path: change.new for path, change in pending.items()})
            head = git("write-tree")
        return read_diff(git, origin, head)


def throwaway(git: Git, scratch: Path) -> Git:
    objects = git.root / git("rev-parse", "--git-path", "objects")
    (scratch / "objects" / "info").mkdir(parents=True)
    (scratch / "objects" / "info" / "alternates").write_bytes(bytes(objects) + b"\n")
    # A split index and Git LFS would each write to the repository.
    settings = {"core.splitIndex": "false", "lfs.storage": str(scratch / "lfs")}
    known = int(git.env.get("GIT_CONFIG_COUNT") or 0)
    env = {**git.env, "GIT_OBJECT_DIRECTORY": str(scratch / "objects")}
    for number, (key, value) in enumerate(settings.items(), known):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    env["GIT_CONFIG_COUNT"] = str(known + len(settings))
    return Git(git.root, env).with_index(scratch / "index")
