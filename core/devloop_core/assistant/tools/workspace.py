"""The set of tools for one work tree."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from devloop_core.assistant.providers.presets import KEY_VARIABLES
from devloop_core.assistant.tools.files import Files
from devloop_core.assistant.tools.search import Search
from devloop_core.assistant.tools.shell import Shell
from devloop_core.assistant.tools.tool import Tool
from devloop_core.assistant.tools.tree import Tree
from devloop_core.processes.access import Confine


def workspace_tools(
    root: Path | str,
    *,
    read_only: bool = False,
    env: Mapping[str, str] | None = None,
    confine: Confine | None = None,
    hidden_variables: Iterable[str] = (),
) -> list[Tool]:
    """read_file and search and, unless `read_only`, write_file, edit_file and shell.

    Commands get `env`, by default ours, less the providers' keys and `hidden_variables`.
    Only `confine` limits what a command can reach.
    """
    hidden = {*KEY_VARIABLES, *hidden_variables}
    env = {k: v for k, v in (os.environ if env is None else env).items() if k not in hidden}
    tree = Tree(Path(root).resolve(), env)
    files = Files(tree)
    reading = [Tool(files.read_file, read_only=True), Tool(Search(tree).search, read_only=True)]
    if read_only:
        return reading
    shell = Shell(tree.root, env, confine)
    return [*reading, Tool(files.write_file), Tool(files.edit_file), Tool(shell.shell)]
