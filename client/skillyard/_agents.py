"""The agents that we know: where each looks for skills, and how it is told of an MCP server."""

import json
import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SERVER_NAME = "skillyard"


@dataclass(frozen=True)
class Connection:
    url: str
    token_variable: str
    """Configuration names the variable, and never holds the token."""
    project: bool


@dataclass(frozen=True)
class Setup:
    file: str
    config: str
    """What to merge into `file`."""
    command: str | None = None
    """The agent's own command for doing that."""


@dataclass(frozen=True)
class Agent:
    title: str
    folder: str
    """The agent's folder, in the home or in a project. It reads skills from `skills` inside."""
    setup: Callable[[Connection], Setup]
    folder_variable: str | None = None

    def skills_folder(self, *, project: bool) -> Path:
        if project:
            return Path(self.folder, "skills")
        moved = self.folder_variable and os.environ.get(self.folder_variable)
        return expand_home(moved or f"~/{self.folder}") / "skills"


def expand_home(path: str) -> Path:
    # `Path.expanduser` raises for an unknown user. This function leaves the path as it is.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _claude_code(to: Connection) -> Setup:
    bearer = f"Bearer ${{{to.token_variable}}}"
    home = os.environ.get("CLAUDE_CONFIG_DIR") or "~"
    scope = "project" if to.project else "user"
    command = ["claude", "mcp", "add", "--transport", "http", "--scope", scope, SERVER_NAME, to.url]
    return Setup(
        ".mcp.json" if to.project else f"{home}/.claude.json",
        _mcp_json(type="http", url=to.url, headers={"Authorization": bearer}),
        shlex.join([*command, "--header", f"Authorization: {bearer}"]),
    )


def _codex(to: Connection) -> Setup:
    # JSON's quoting is valid in TOML too, so `json.dumps` can quote the URL.
    config = (
        f"[mcp_servers.{SERVER_NAME}]\nurl = {json.dumps(to.url, ensure_ascii=False)}\n"
        f'bearer_token_env_var = "{to.token_variable}"'
    )
    if to.project:
        return Setup(".codex/config.toml", config)
    command = ["codex", "mcp", "add", SERVER_NAME, "--url", to.url]
    return Setup(
        f"{os.environ.get('CODEX_HOME') or '~/.codex'}/config.toml",
        config,
        shlex.join([*command, "--bearer-token-env-var", to.token_variable]),
    )


def _cursor(to: Connection) -> Setup:
    return Setup(
        ".cursor/mcp.json" if to.project else "~/.cursor/mcp.json",
        _mcp_json(url=to.url, headers={"Authorization": f"Bearer ${{env:{to.token_variable}}}"}),
    )


def _mcp_json(**server: object) -> str:
    return json.dumps({"mcpServers": {SERVER_NAME: server}}, indent=2)


AGENTS = {
    "claude-code": Agent("Claude Code", ".claude", _claude_code, "CLAUDE_CONFIG_DIR"),
    "codex": Agent("Codex", ".agents", _codex),
    "cursor": Agent("Cursor", ".cursor", _cursor),
}
