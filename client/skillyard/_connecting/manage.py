"""Installing and uninstalling. Every file is read and edited in memory before any is written."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import certifi

from skillyard._clients import Client
from skillyard._connecting.config_files import ConfigFile
from skillyard._connecting.entries import config_files
from skillyard._connecting.launcher_script import write_launcher
from skillyard._hooks.cache import cache_folder
from skillyard._hooks.connections import (
    Connection,
    connections_path,
    load_connections,
    save_connections,
    saved_environment,
)
from skillyard._hooks.launcher import launcher_path
from skillyard._hooks.session import sessions_folder
from skillyard._hooks.spool import spool_folder
from skillyard._local.login import load_logins, resolve_login
from skillyard._local.storage import state_dir
from skillyard._quick_http import PROXY_VARIABLES
from skillyard._refs import DEFAULT_NAMESPACE
from skillyard.models import Token

_SAVED_VARIABLES = (*PROXY_VARIABLES, "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "HOME")


def new_connection(
    agent: str,
    project: Path | None,
    *,
    url: str | None,
    token: str | None,
    namespace: str | None,
    share_sessions: bool | None,
) -> tuple[Connection, Token]:
    """Check the token with the registry. A choice that is None stays as it was installed."""
    url, token = resolve_login(url, token)
    earlier = installed_connection(agent, project)
    if earlier and earlier["url"] == url:
        namespace = namespace or earlier["namespace"]
        share_sessions = earlier["share_sessions"] if share_sessions is None else share_sessions
    with Client(url, token, timeout=10, retries=1) as client:
        me = client.whoami()
        if namespace is None:
            reach = me.namespaces or [DEFAULT_NAMESPACE]
            namespace = DEFAULT_NAMESPACE if DEFAULT_NAMESPACE in reach else reach[0]
        client.get_namespace(namespace)
    connection: Connection = {
        "agent": agent,
        "project": str(project) if project else None,
        "url": url,
        "token": None if token == load_logins().tokens.get(url) else token,
        "principal": me.name,
        "namespace": namespace,
        "share_sessions": bool(share_sessions),
    }
    return connection, me


def installed_connection(agent: str, project: Path | None) -> Connection | None:
    place = (agent, str(project) if project else None)
    return next((one for one in load_connections() if _place(one) == place), None)


def install(connection: Connection, *, dry_run: bool) -> list[Path]:
    """Returns the agent's files that changed."""
    project = project_of(connection)
    earlier = installed_connection(connection["agent"], project)
    originals = earlier.get("originals", {}) if earlier else {}
    changes: dict[ConfigFile, str | None] = {}
    for file in config_files(connection["agent"], project):
        text = file.read()
        if (edited := file.installed(text)) != text:
            changes[file] = edited
            originals.setdefault(str(file.path), text)
    if not dry_run:
        connection["originals"] = originals
        save_connections([*_without(_place(connection)), connection], _environment())
        write_launcher()
        _write(changes)
    return [file.path for file in changes]


def uninstall(agent: str, project: Path | None, *, dry_run: bool) -> list[Path]:
    """Returns the agent's files that changed. It needs neither the registry nor a token."""
    connection = installed_connection(agent, project)
    originals = connection.get("originals", {}) if connection else {}
    changes: dict[ConfigFile, str | None] = {}
    for file in config_files(agent, project):
        text = file.read()
        edited = text and file.uninstalled(text)
        if str(file.path) in originals and file.has_same_rest(text, originals[str(file.path)]):
            edited = originals[str(file.path)]
        if edited != text:
            changes[file] = edited
    if not dry_run:
        _write(changes)
        if connection:
            _forget(connection)
    return [file.path for file in changes]


def project_of(connection: Connection) -> Path | None:
    return Path(connection["project"]) if connection["project"] else None


def _write(changes: dict[ConfigFile, str | None]) -> None:
    for file, text in changes.items():
        file.write(text)
        if text is None and file.path.parent.name in (".claude", ".codex"):
            with suppress(OSError):  # It is removed only if it is empty.
                file.path.parent.rmdir()


def _forget(connection: Connection) -> None:
    if others := _without(_place(connection)):
        save_connections(others, saved_environment())
        return
    connections_path().unlink(missing_ok=True)
    launcher_path().unlink(missing_ok=True)
    for folder in (spool_folder(), sessions_folder(), cache_folder()):
        shutil.rmtree(folder, ignore_errors=True)


def _environment() -> dict[str, str]:
    """The variables to save, so that hooks use this command's proxy, certificates and folders."""
    saved = {name: value for name, value in os.environ.items() if name.upper() in _SAVED_VARIABLES}
    if not saved.keys() & {"SSL_CERT_FILE", "SSL_CERT_DIR"}:
        saved["SSL_CERT_FILE"] = certifi.where()  # Python may have no system certificates.
    return saved | {"XDG_STATE_HOME": str(state_dir().parent.absolute())}


def _place(connection: Connection) -> tuple[str, str | None]:
    return connection["agent"], connection["project"]


def _without(place: tuple[str, str | None]) -> list[Connection]:
    return [one for one in load_connections() if _place(one) != place]
