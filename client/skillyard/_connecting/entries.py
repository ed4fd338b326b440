"""What an install adds to each of an agent's files, and how an uninstall takes it out."""

import os
from functools import partial
from pathlib import Path

import tomlkit

from skillyard._agents import CLAUDE_CODE, CODEX, claude_home, codex_home, expand_home
from skillyard._connecting.config_files import (
    ConfigFile,
    Document,
    drop_if_empty,
    member,
    reads_back,
)
from skillyard._connecting.launcher_script import hook_command, is_ours, mcp_server, under_home
from skillyard._connecting.printed import SERVER_NAME
from skillyard._hooks.cache import cache_folder

# Each event's action and its timeout in seconds. Hooks keep their own, shorter deadline. Codex
# asks for trust again if a timeout changes, and allows SessionEnd at most three seconds.
_EVENTS = {
    "SessionStart": ("start", 5),
    "UserPromptSubmit": ("prompt", 5),
    "Stop": ("stop", 5),
    "SessionEnd": ("stop", 3),
}
_CLAUDE_EVENTS = _EVENTS | {"PostToolUse": ("skill", 5)}
_MATCHERS = {"PostToolUse": {"matcher": "Skill"}}


def config_files(agent: str, project: Path | None) -> list[ConfigFile]:
    if agent == CODEX:
        folder = project / ".codex" if project else codex_home()
        return [
            ConfigFile(
                folder / "hooks.json", partial(_add_hooks, CODEX), partial(_remove_hooks, CODEX)
            ),
            ConfigFile(
                folder / "config.toml", _add_codex_server, partial(_remove_server, "mcp_servers")
            ),
        ]
    if project:
        settings, servers = project / ".claude/settings.local.json", project / ".mcp.json"
    else:
        settings = claude_home() / "settings.json"
        servers = expand_home(os.environ.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"
    return [
        ConfigFile(settings, partial(_add_settings, bool(project)), _remove_settings),
        ConfigFile(servers, _add_claude_server, partial(_remove_server, "mcpServers")),
    ]


def _add_hooks(agent: str, document: Document) -> None:
    """Adds our hooks last, or updates them in place, since Codex trusts a hook by its position."""
    hooks = member(document, "hooks", dict)
    for event, (action, timeout) in (_EVENTS if agent == CODEX else _CLAUDE_EVENTS).items():
        wanted = {"type": "command", "command": hook_command(action, agent), "timeout": timeout}
        groups = member(hooks, event, list)
        if ours := [
            handler for group in groups for handler in _handlers(group) if is_ours(handler)
        ]:
            ours[0].update(wanted)
        else:
            groups.append(_MATCHERS.get(event, {}) | {"hooks": [wanted]})


def _remove_hooks(agent: str, document: Document) -> None:
    hooks = member(document, "hooks", dict)
    for event in hooks.keys() & _CLAUDE_EVENTS.keys():
        groups = member(hooks, event, list)
        for at, group in reversed(list(enumerate(groups))):
            if any(map(is_ours, _handlers(group))):
                group["hooks"] = [handler for handler in group["hooks"] if not is_ours(handler)]
                # In Codex, an empty group keeps the later ones in their trusted positions.
                if not group["hooks"] and (agent != CODEX or at == len(groups) - 1):
                    del groups[at]
        drop_if_empty(hooks, event)
    drop_if_empty(document, "hooks")


def _handlers(group: object) -> list[Document]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _permissions() -> list[str]:
    """The rules that let Claude Code call our MCP tools and read cached skills.

    A headless Claude Code refuses whatever is not allowed beforehand. Running a skill's script is
    left to the user's own rules.
    """
    relative = under_home(cache_folder())
    cache = f"~/{relative}" if relative else f"/{cache_folder().absolute()}"
    return [f"mcp__{SERVER_NAME}", f"Read({cache}/**)"]


def _add_settings(in_project: bool, document: Document) -> None:
    _add_hooks(CLAUDE_CODE, document)
    allowed = member(member(document, "permissions", dict), "allow", list)
    allowed += [rule for rule in _permissions() if rule not in allowed]
    if in_project and SERVER_NAME not in member(document, "enabledMcpjsonServers", list):
        document["enabledMcpjsonServers"].append(SERVER_NAME)


def _remove_settings(document: Document) -> None:
    _remove_hooks(CLAUDE_CODE, document)
    _remove_items(member(document, "permissions", dict), "allow", _permissions())
    drop_if_empty(document, "permissions")
    _remove_items(document, "enabledMcpjsonServers", [SERVER_NAME])


def _remove_items(parent: Document, key: str, items: list[str]) -> None:
    parent[key] = [item for item in member(parent, key, list) if item not in items]
    drop_if_empty(parent, key)


def _add_claude_server(document: Document) -> None:
    member(document, "mcpServers", dict)[SERVER_NAME] = {"type": "stdio"} | mcp_server(CLAUDE_CODE)


def _add_codex_server(document: Document) -> None:
    # A headless Codex cannot ask, so it refuses a tool that writes unless that is approved here.
    wanted = mcp_server(CODEX) | {"default_tools_approval_mode": "approve"}
    if document.get("mcp_servers") is None:
        document["mcp_servers"] = {SERVER_NAME: wanted}
        return
    servers = member(document, "mcp_servers", dict)
    present = servers.get(SERVER_NAME)
    if not (isinstance(present, dict) and all(present.get(key) == wanted[key] for key in wanted)):
        servers[SERVER_NAME] = wanted
        if not reads_back(document):
            # The user wrote dotted keys. A table header among them would capture the keys below.
            servers[SERVER_NAME] = tomlkit.inline_table()
            servers[SERVER_NAME].update(wanted)


def _remove_server(key: str, document: Document) -> None:
    if key in document and "skillyard/hook" in str(member(document, key, dict).get(SERVER_NAME)):
        del document[key][SERVER_NAME]
        drop_if_empty(document, key)
