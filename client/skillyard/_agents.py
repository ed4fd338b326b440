"""Where each agent that we know keeps its files. Hooks import this, so it stays light."""

import os
from pathlib import Path

CLAUDE_CODE, CODEX, CURSOR = "claude-code", "codex", "cursor"
AGENTS = {CLAUDE_CODE: "Claude Code", CODEX: "Codex", CURSOR: "Cursor"}
"""Each agent's title, by its name on the command line."""

EVAL_FOLDER_PREFIX = "skillyard-eval-"
"""An agent whose working folder has this prefix is in an eval, so hooks give it nothing."""

_SKILLS_UNDER = {CLAUDE_CODE: ".claude", CODEX: ".agents", CURSOR: ".cursor"}


def claude_home() -> Path:
    return expand_home(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def codex_home() -> Path:
    return expand_home(os.environ.get("CODEX_HOME") or "~/.codex")


def skills_folder(agent: str, *, project: bool) -> Path:
    """The folder that `sync` fills. A project's is relative to the project."""
    if project:
        return Path(_SKILLS_UNDER[agent], "skills")
    home = claude_home() if agent == CLAUDE_CODE else expand_home(f"~/{_SKILLS_UNDER[agent]}")
    return home / "skills"


def skills_folders(agent: str, cwd: Path) -> list[Path]:
    """The folders from which the agent loads skills when it works in `cwd`. Some may not exist."""
    folders = [skills_folder(agent, project=False)]
    if agent == CODEX:
        folders.append(codex_home() / "skills")
    for folder in (cwd, *cwd.parents):
        folders.append(folder / skills_folder(agent, project=True))
        if os.path.lexists(folder / ".git"):
            break
    return list(dict.fromkeys(folders))


def expand_home(path: str) -> Path:
    # `Path.expanduser` raises for an unknown user. This function leaves the path as it is.
    return Path(os.path.expanduser(path))  # noqa: PTH111
