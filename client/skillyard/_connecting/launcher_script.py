"""Writing the launcher, and naming it in an agent's configuration."""

import re
import shlex
import sys
from pathlib import Path

import skillyard
from skillyard._agents import expand_home
from skillyard._hooks.launcher import launcher_path
from skillyard._local.storage import config_dir, write_private

_PROGRAM = """\
import sys
sys.path.append(sys.argv.pop(1))
from skillyard._hooks.main import main
main()"""
_OURS = re.compile(r"""skillyard/hook["']? \w+ """)


def write_launcher() -> None:
    package_parent = Path(skillyard.__file__).parents[1]
    # Hooks run in the project's folder. With -I, Python imports nothing from there, and ignores
    # a PYTHONPATH that the project has set. With -S, it starts without the installed packages.
    command = [
        sys.executable,
        "-IS",
        "-c",
        _PROGRAM,
        package_parent,
        config_dir().parent.absolute(),
    ]
    script = (
        "#!/bin/sh\n# `skillyard connect --install` wrote this. Agents run it for hooks and MCP.\n"
        f'exec {shlex.join(map(str, command))} "$@"\n'
    )
    write_private(launcher_path(), script, 0o700)


def hook_command(action: str, agent: str) -> str:
    """The command line of a hook, for an agent's configuration.

    A missing or damaged script makes the shell exit with 2, which would block the prompt, so the
    command always succeeds. `$PPID` is the agent's process id, which the MCP bridge uses to find
    its coding session.
    """
    return f"{_command(action, agent)} $PPID 2>/dev/null || true"


def mcp_server(agent: str) -> dict[str, object]:
    return {"command": "/bin/sh", "args": ["-c", f"exec {_command('mcp', agent)}"]}


def is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and bool(_OURS.search(str(handler.get("command"))))


def under_home(path: Path) -> str | None:
    """The path from the home folder, which is the same for each member of a team."""
    home = expand_home("~")
    return path.relative_to(home).as_posix() if path.is_relative_to(home) else None


def _command(action: str, agent: str) -> str:
    path = launcher_path().absolute()
    relative = under_home(path)
    is_plain = relative and shlex.quote(relative) == relative
    quoted = f'"$HOME/{relative}"' if is_plain else shlex.quote(str(path))
    return f"/bin/sh {quoted} {action} {agent}"
