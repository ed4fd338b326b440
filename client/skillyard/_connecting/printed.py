"""The MCP configuration that `connect` prints, for a person to add to an agent."""

import json
import os
import shlex
from dataclasses import dataclass

from skillyard._agents import CLAUDE_CODE, CODEX, CURSOR

SERVER_NAME = "skillyard"


@dataclass(frozen=True)
class McpAddress:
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


def _claude_code(to: McpAddress) -> Setup:
    bearer = f"Bearer ${{{to.token_variable}}}"
    home = os.environ.get("CLAUDE_CONFIG_DIR") or "~"
    scope = "project" if to.project else "user"
    command = ["claude", "mcp", "add", "--transport", "http", "--scope", scope, SERVER_NAME, to.url]
    return Setup(
        ".mcp.json" if to.project else f"{home}/.claude.json",
        _mcp_json(type="http", url=to.url, headers={"Authorization": bearer}),
        shlex.join([*command, "--header", f"Authorization: {bearer}"]),
    )


def _codex(to: McpAddress) -> Setup:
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


def _cursor(to: McpAddress) -> Setup:
    return Setup(
        ".cursor/mcp.json" if to.project else "~/.cursor/mcp.json",
        _mcp_json(url=to.url, headers={"Authorization": f"Bearer ${{env:{to.token_variable}}}"}),
    )


def _mcp_json(**server: object) -> str:
    return json.dumps({"mcpServers": {SERVER_NAME: server}}, indent=2)


SETUPS = {CLAUDE_CODE: _claude_code, CODEX: _codex, CURSOR: _cursor}
