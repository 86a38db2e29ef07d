"""Signatures, hook managers, and programs that wait for a person."""

import os
import pty
import subprocess
import sys

import psutil
import pytest

from devloop_core.loop import commands as c
from tests.repositories.operating import finish
from tests.support.project import CLI, until
from tests.support.steering import driven, settles

pytestmark = pytest.mark.slow


def sign_with_new_key(project, home, passphrase=""):
    key = home / ".ssh/signing"
    key.parent.mkdir()
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", passphrase, "-f", key], check=True)
    (home / "signers").write_text(f"test@example.invalid {key.with_suffix('.pub').read_text()}")
    project.git("config", "gpg.format", "ssh")
    project.git("config", "gpg.ssh.allowedSignersFile", str(home / "signers"))
    project.git("config", "user.signingKey", str(key))
    project.git("config", "commit.gpgSign", "true")
    return key


def at_a_terminal(project):
    """The exit code of a run that has a controlling terminal, and all that reached that."""
    ours, theirs = pty.openpty()
    take = "import os, sys; os.close(os.open(os.ttyname(0), os.O_RDWR)); "
    take += "os.execv(sys.argv[1], sys.argv[1:])"
    argv = [sys.executable, "-c", take, CLI, "run", "Work", "--config", project.config]
    how = {"stdin": theirs, "capture_output": True, "start_new_session": True, "timeout": 60}
    done = subprocess.run(argv, cwd=project.root, **how)
    os.write(theirs, b"end")
    shown = os.read(ours, 65536).removesuffix(b"end")
    os.close(ours)
    os.close(theirs)
    return done.returncode, shown


def test_commits_are_signed_with_a_key_that_the_sandbox_hides(either, home):
    key = sign_with_new_key(either, home)
    either.script(developer=f"test -e {key} && echo seen > work.txt || echo hidden > work.txt")
    finish(either)
    assert either.git("log", "-1", "--format=%G?") == "G"
    sandboxed = "enabled = false" not in either.config.read_text()
    assert either.read("work.txt") == ("hidden\n" if sandboxed else "seen\n")


def test_h6_a_key_with_a_passphrase_fails_with_the_cause_and_never_prompts(either, home):
    key = sign_with_new_key(either, home, "a scratch phrase")
    code, shown = at_a_terminal(either)
    assert (code != 0, shown, either.subjects()) == (True, b"", ["Start"])
    assert "could not be signed" in either.events("RunFailed")[0].message
    subprocess.run(["ssh-keygen", "-qp", "-P", "a scratch phrase", "-N", "", "-f", key], check=True)
    assert (either.resume().status, either.git("log", "-1", "--format=%G?")) == ("done", "G")
    assert len(either.prompts("developer")) == 1


@pytest.mark.parametrize("check", ["read answer", "echo Sure? > /dev/tty && read a < /dev/tty"])
def test_h6_a_check_that_waits_for_input_fails_at_once(either, check):
    either.configure(checks=[check], continuations=0)
    assert at_a_terminal(either) == (3, b"")
    (result,) = either.events("ChecksRun")[-1].results
    assert not result.passed and not result.timed_out


@pytest.mark.parametrize("background", ["", "&"])
def test_h6_a_watcher_is_ended_with_its_check(either, background):
    watched = str(either.play / "agent")
    either.configure(checks=[f"tail -f {watched} {background}"], continuations=0, call_seconds=1.5)
    assert either.run().status == ("done" if background else "needs_operator")
    assert either.events("ChecksRun")[-1].results[0].timed_out == (not background)
    assert not any(watched in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))


def install_pre_commit(project, shell):
    """With one local hook, and an unstaged edit of the operator's for it to stash."""
    hook = "{id: tidy, name: tidy, entry: sh tidy.sh, language: system}"
    config = f"repos:\n- repo: local\n  hooks:\n  - {hook}\n"
    project.commit({".pre-commit-config.yaml": config, "tidy.sh": shell})
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=project.root, check=True)
    project.write({"README.md": "mine\n"})


def test_the_pre_commit_framework_refuses_and_rewrites_beside_unstaged_edits(either):
    install_pre_commit(
        either,
        "grep -q 'turn 2' $1 || { echo 'E501 in' $@; exit 1; }; grep -q tidy $1 || echo tidy >> $1",
    )
    either.hook("commit-msg", 'printf "\\nChange-Id: 1\\n" >> "$1"')
    finish(either)
    assert "E501 in work.txt\n" in either.prompts("developer")[1]
    assert either.git("show", "HEAD:work.txt") == "turn 1\nturn 2\ntidy"
    assert either.git("log", "-1", "--format=%(trailers)") == "Change-Id: 1"
    assert either.git("status", "--porcelain") == " M README.md"
    assert (either.read("README.md"), either.committed()) == ("mine\n", ["work.txt"])


def test_edits_that_pre_commit_has_stashed_come_back_when_it_is_stopped(either):
    begun = either.play / "begun"
    install_pre_commit(either, f"test -e {begun} || {{ touch {begun}; sleep 600; }}")
    with driven(either.start()) as runner:
        until(begun.exists)
        assert either.read("README.md") == "A project.\n"
        runner.send(c.AbortRequested())
        settles(runner, "paused")
    assert either.read("README.md") == "mine\n"
    assert (either.resume().status, either.committed()) == ("done", ["work.txt"])
