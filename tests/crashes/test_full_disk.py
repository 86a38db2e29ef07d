"""The disk really fills: the repository is on a small tmpfs, in a mount namespace of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.crashes import scenario

MOUNT = 'mount -t tmpfs -o size=8m none "$0" && exec "$@"'


def fill_then_resume(disk, moment):
    calm = scenario.prepared(disk.parent / "calm")
    calm.run()
    project = scenario.prepared(disk.parent / "cramped")
    project.root = shutil.move(project.root, disk / "repo")
    fill = f"mkdir {project.play}/once 2>/dev/null && cat /dev/zero > {disk}/filler; "
    if moment == "start":
        subprocess.run(["sh", "-c", fill], capture_output=True)
    elif moment == "check":
        project.configure(checks=[f"[ -e work.txt ] && {fill} echo covered > coverage.xml"])
    elif moment in ("pre-commit", "post-commit"):
        project.hook(moment, fill + (scenario.FORMATTER if moment == "pre-commit" else ""))
    else:
        script = project.play / f"{moment}.1"
        script.write_text(fill + script.read_text())

    run = ("run", "Do the work", "--config", str(project.config))
    for _ in range(2):  # The second time, nobody has made room yet.
        stopped = project.cli(*(("resume",) if scenario.stored(project) else run))
        said = stopped.stdout + stopped.stderr
        assert stopped.returncode in (1, 2) and "Traceback" not in said, said
        assert "disk" in said and ("room" in said or "space" in said), said
    (disk / "filler").unlink()
    resumed = project.cli(*(("resume",) if scenario.stored(project) else run))
    assert resumed.returncode == 0, resumed.stdout + resumed.stderr
    found, expected = scenario.outcome(project), scenario.outcome(calm)
    assert found == expected, (found, expected, resumed.stdout)


@pytest.mark.slow
@pytest.mark.parametrize(
    "moment", ["start", "planner", "developer", "check", "pre-commit", "post-commit", "reviewer"]
)
def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(tmp_path, moment):
    disk = tmp_path / "disk"
    disk.mkdir()
    inside = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, disk]
    if not shutil.which("unshare") or subprocess.run([*inside, "true"]).returncode:
        pytest.skip("no mount namespace can be made here")
    program = [sys.executable, "-m", "tests.crashes.test_full_disk", disk, moment]
    subprocess.run([*inside, *program], cwd=Path(__file__).parents[2], check=True)


if __name__ == "__main__":
    fill_then_resume(Path(sys.argv[1]), sys.argv[2])
