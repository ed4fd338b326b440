"""The shell script that agents run for every hook and for MCP.

An agent's configuration names only this script, so it needs no URL or token. It also stays the same
when Skillyard is reinstalled elsewhere, which matters because Codex distrusts a changed hook.
"""

import os
from pathlib import Path

from skillyard._local.storage import config_dir


def launcher_path() -> Path:
    return config_dir() / "hook"


def spawn(action: str, agent: str, *arguments: str) -> int:
    """Start an action of `background` that outlives the hook and the agent. Returns its pid."""
    # The agent waits until the hook's output is closed, so the child must not inherit it.
    silenced = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
    command = ["/bin/sh", str(launcher_path()), action, agent, *arguments]
    return os.posix_spawn(command[0], command, os.environ, file_actions=silenced, setsid=True)
