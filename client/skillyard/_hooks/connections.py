"""What `connect --install` saved: the registry and the token for each connected agent.

A cloned project can set environment variables for the agent's hooks, and Codex gives hooks the
environment of a daemon that may be days old. So hooks take their registry, token, proxy and
folders from this file, which is private to the user, and never from their environment.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path

from skillyard._agents import EVAL_FOLDER_PREFIX
from skillyard._local.storage import config_dir, logins_path, read_json, write_private
from skillyard._quick_http import request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NotRequired, TypedDict

    Json = dict[str, Any]

    class Connection(TypedDict):
        agent: str
        # None for all of the user's projects.
        project: str | None
        url: str
        # None if the token is the login's, so that logging in or out takes effect at once.
        token: str | None
        # The token's name. A later login under that name replaces a saved token.
        principal: str
        # The namespace in which the agent's episodes are recorded.
        namespace: str
        share_sessions: bool
        # The text of each of the agent's files before the install, or None if it did not exist.
        originals: NotRequired[dict[str, str | None]]

else:
    Json = Connection = dict

# These say where the agent keeps its own files, or how to find and talk to local programs.
_INHERITED = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PATH", "LANG", "LC_ALL", "LC_CTYPE", "TMPDIR")


def connections_path() -> Path:
    return config_dir() / "connections.json"


def load_connections() -> list[Connection]:
    return list(read_json(connections_path()).get("connections", []))


def saved_environment() -> dict[str, str]:
    return dict(read_json(connections_path()).get("environment", {}))


def save_connections(connections: list[Connection], environment: Mapping[str, str]) -> None:
    saved = {"environment": environment, "connections": connections}
    write_private(connections_path(), json.dumps(saved, indent=2) + "\n")


def adopt_saved_environment(config_home: str) -> None:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    os.environ.clear()
    os.environ["XDG_CONFIG_HOME"] = config_home
    os.environ.update(inherited | saved_environment())


def find_connection(agent: str, cwd: Path) -> Connection | None:
    """The connection of the nearest project that holds `cwd`, or else the one for all projects."""
    cwd = cwd.resolve()
    if any(part.startswith(EVAL_FOLDER_PREFIX) for part in cwd.parts):
        return None
    fitting = [
        connection
        for connection in load_connections()
        if connection["agent"] == agent and cwd.is_relative_to(connection["project"] or cwd)
    ]
    return max(fitting, key=lambda connection: len(connection["project"] or ""), default=None)


def token_of(connection: Connection) -> str:
    logins = read_json(logins_path()).get("tokens", {})
    return connection["token"] or str(logins.get(connection["url"], ""))


def forget_saved_tokens(url: str, principal: str | None = None) -> bool:
    """Drop the tokens saved with this registry's connections, so that they use the login's token.

    With `principal`, only that principal's are dropped. Returns whether any token was dropped.
    """
    connections, had_one = load_connections(), False
    for connection in connections:
        is_meant = connection["url"] == url and principal in (None, connection["principal"])
        if is_meant and connection["token"]:
            connection["token"], had_one = None, True
    if had_one:
        save_connections(connections, saved_environment())
    return had_one


class Refused(OSError):
    """The registry answered with an error."""

    def __init__(self, status: int, reply: bytes) -> None:
        super().__init__(f"HTTP status {status}")
        self.status, self.reply = status, reply


class LoggedOut(OSError):
    """There is no token, so nothing was sent."""


def call(connection: Connection, path: str, body: Json | None = None) -> bytes:
    if not (token := token_of(connection)):
        raise LoggedOut
    content = None if body is None else json.dumps(body).encode()
    status, reply = request(connection["url"] + path, token, content)
    if status != 200:
        raise Refused(status, reply)
    return reply
