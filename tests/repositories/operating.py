"""What an operator does to a run in these tests."""

from devloop_core.loop import commands as c
from devloop_core.runner import launch
from tests.support.project import until
from tests.support.steering import driven


def finish(project, **options):
    state = project.run(**options)
    assert state.status == "done", state.hold
    return state


def rewind_all(project):
    seq = project.events("IterationStarted")[0].seq
    state = launch.rewind(project.root, None, seq).drive()
    assert state.status == "paused", state.hold


def discard(project, shell):
    """The developer does this and is discarded, and the next attempt only adds work.txt."""
    project.script(developer=[f'{shell}\ntouch "$PLAY/begun"; sleep 600', "echo x > work.txt"])
    with driven(project.start()) as runner:
        until((project.play / "begun").exists)
        runner.send(c.RetryRequested(discard=True))
        until(lambda: runner.state.status == "done" or runner.state.hold)
        assert runner.state.status == "done", runner.state.hold


def concerns(state):
    return {concern.path: concern.detail for concern in state.concerns}


def on_disk(project):
    """All files but the run's own, those of git included."""
    files = (path for path in project.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "devloop" not in path.name}
