"""Which agents there are, and the one that a name stands for."""

import difflib
from pathlib import Path

from devloop_core.agents.claude import Claude
from devloop_core.agents.command import Command
from devloop_core.agents.program import Program
from devloop_core.agents.protocol import Agent
from devloop_core.config.settings import Settings
from devloop_core.errors import Problem

KINDS: dict[str, type[Program]] = {"claude": Claude, "command": Command}
"""In order of preference. A kind with a command of its own needs no settings."""

_READY_MADE = tuple(name for name, kind in KINDS.items() if kind.default_command)


def detect_agents(settings: Settings) -> tuple[str, ...]:
    """The usable names in order of preference: the configured ones, then programs on PATH."""
    usable = []
    for name in _names(settings):
        program = _program(name, settings)
        executable = Path(program.command[0])
        # A path into the work tree cannot be judged from here. `require` does that.
        is_in_tree = "/" in program.command[0] and not executable.is_absolute()
        if is_in_tree or program.is_installed(Path()):
            usable.append(name)
    return tuple(usable)


def make_agent(name: str, settings: Settings) -> Agent:
    """`name` is a configured agent or a known program, either of which may end in `/MODEL`."""
    return _program(name, settings)


def require(name: str, settings: Settings, root: Path) -> None:
    """Raise a Problem unless the agent could be started in the work tree at `root`."""
    program = _program(name, settings)
    if not program.is_installed(root):
        cause = f'The agent "{name}" runs {program.command[0]}, which is missing or not executable.'
        raise Problem(cause, program.install_remedy)


def _names(settings: Settings) -> list[str]:
    return list(dict.fromkeys([*settings.agents, *_READY_MADE]))


def _program(name: str, settings: Settings) -> Program:
    base, _, model = (name, "", "") if name in settings.agents else name.partition("/")
    if configured := settings.agents.get(base):
        kind = KINDS[configured.kind]
        if model and kind is Command:
            cause = f'The agent "{base}" is a command, so it has no model to choose.'
            raise Problem(cause, f'Use "{base}", and name the model in its `command`.')
        return kind(configured.command or (), model or configured.model, configured.args)
    if base in _READY_MADE:
        return KINDS[base](model=model or None)

    names = _names(settings)
    nearest = difflib.get_close_matches(base.lower(), names, n=1)
    raise Problem(
        f'There is no agent called "{name}".',
        f'Did you mean "{nearest[0]}"?'
        if nearest
        else f"Choose from {', '.join(names)}, or define it under [agents] in devloop.toml.",
    )
