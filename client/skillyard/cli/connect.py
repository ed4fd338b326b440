import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from skillyard._agents import (
    AGENTS,
    CLAUDE_CODE,
    CODEX,
    claude_home,
    codex_home,
    expand_home,
    skills_folder,
)
from skillyard._connecting.printed import SETUPS, McpAddress
from skillyard._hooks.connections import connections_path
from skillyard._local.login import resolve_url
from skillyard._local.storage import logins_path
from skillyard._quick_http import LOOPBACK
from skillyard.cli.failures import ExitCode
from skillyard.cli.output import note, print_json, say, warn
from skillyard.cli.shared import InProject, Json, namespace_option
from skillyard.errors import InvalidInput

_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")
_TOKEN_VARIABLE = "SKILLYARD_TOKEN"
_PRIVATE_KEYS = ("token", "originals")


def connect(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=", ".join(AGENTS))],
    install: Annotated[
        bool, typer.Option("--install", help="Set up hooks, MCP and their permissions.")
    ] = False,
    uninstall: Annotated[
        bool, typer.Option("--uninstall", help="Remove what --install added.")
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Say why it does not work.")] = False,
    project: InProject = False,
    share_sessions: Annotated[
        bool | None,
        typer.Option(
            "--share-sessions/--no-share-sessions",
            help="Also send prompts, commands and errors, never files. Off at first.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would be changed and sent.")
    ] = False,
    namespace: Annotated[str | None, namespace_option("Where episodes are recorded.")] = None,
    url: Annotated[
        str | None, typer.Option(help="The registry as the agent reaches it; otherwise yours.")
    ] = None,
    token_env: Annotated[
        str, typer.Option(metavar="NAME", help="The variable that holds the agent's token.")
    ] = _TOKEN_VARIABLE,
    as_json: Json = False,
) -> None:
    """Connect a coding agent. Without --install, only print its MCP configuration."""
    _check_arguments(agent, url, token_env)
    if install + uninstall + check > 1:
        raise typer.BadParameter("choose one of --install, --uninstall and --check.")
    if (share_sessions is not None or namespace) and not (install or dry_run):
        raise typer.BadParameter("--share-sessions and --namespace go with --install.")
    if not (install or uninstall or check or dry_run):
        _print_configuration(agent, resolve_url(url), token_env, project, as_json)
        return
    if agent not in (CLAUDE_CODE, CODEX) or os.name != "posix":
        raise typer.BadParameter(
            f"hooks are for {CLAUDE_CODE} and {CODEX}, on Linux, macOS and WSL. "
            f"`skillyard connect {agent}` prints the MCP configuration."
        )
    folder = Path.cwd().resolve() if project else None
    if folder == expand_home("~").resolve():
        raise typer.BadParameter("your home folder is not a project. Leave out --project.")
    if check:
        _check(agent, as_json)
    elif uninstall:
        _uninstall(agent, folder, dry_run, as_json)
    else:
        _install(
            agent, folder, url, _token_in(token_env), namespace, share_sessions, dry_run, as_json
        )


def _check_arguments(agent: str, url: str | None, token_env: str) -> None:
    if agent not in AGENTS:
        raise typer.BadParameter(
            f"choose {', '.join(AGENTS)}. Any other MCP client needs the URL "
            f"{resolve_url(url)}/mcp (streamable HTTP) and the header "
            "`Authorization: Bearer TOKEN`."
        )
    if not _VARIABLE.fullmatch(token_env):
        # The value may be the token itself, so the message does not quote it.
        raise typer.BadParameter("--token-env takes a variable's name, such as SKILLYARD_TOKEN.")


def _token_in(variable: str) -> str | None:
    """None stands for the usual token: that of SKILLYARD_TOKEN, or else of the login."""
    if variable != _TOKEN_VARIABLE and not os.environ.get(variable):
        raise InvalidInput("token_missing", "The variable that --token-env names is not set.")
    return os.environ.get(variable) or None


def _warn_if_unencrypted(url: str) -> None:
    address = urlsplit(url)
    if address.scheme == "http" and address.hostname not in LOOPBACK:
        warn("This URL is plain HTTP, so the token would cross the network unencrypted.")


def _print_configuration(
    agent: str, url: str, token_env: str, project: bool, as_json: bool
) -> None:
    _warn_if_unencrypted(url)
    setup = SETUPS[agent](McpAddress(f"{url}/mcp", token_env, project))
    if as_json:
        where = {"url": f"{url}/mcp", "skills_folder": skills_folder(agent, project=project)}
        print_json({"agent": agent, "token_env": token_env, **where, **asdict(setup)})
        return
    if agent in (CLAUDE_CODE, CODEX):
        note(f"--install gives each prompt its skills. For MCP alone, in {AGENTS[agent]}:\n")
    note(f"1. Add this to {setup.file}:\n")
    say(setup.config)
    if setup.command:
        note(f"\n   Or let {AGENTS[agent]} add it:\n   {setup.command}")
    note(f"\n2. Start {AGENTS[agent]} with a token of its own in {token_env}. An admin makes one:")
    note(f"   skillyard token create {agent} --role agent")
    note(f"   After a login through the browser: {token_env}=$(skillyard whoami --show-token)")
    note("\n3. Teach it to search before a task and report after it, with the example skill:")
    note(f"   skillyard sync {agent} use-skillyard{' --project' * project}")
    note("   If the registry lacks it, a reviewer publishes examples/skills/use-skillyard first.")


def _install(
    agent: str,
    project: Path | None,
    url: str | None,
    token: str | None,
    namespace: str | None,
    share_sessions: bool | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    # Hooks need POSIX modules, and the rest of this command also works on Windows.
    from skillyard._connecting import manage, wording

    _warn_if_unencrypted(resolve_url(url))
    connection, me = manage.new_connection(
        agent, project, url=url, token=token, namespace=namespace, share_sessions=share_sessions
    )
    changed = manage.install(connection, dry_run=dry_run)
    log, upload = _latest_upload(agent, connection["share_sessions"]) if dry_run else (None, None)
    sent = wording.what_is_sent(connection)
    if as_json:
        choices = {key: value for key, value in connection.items() if key not in _PRIVATE_KEYS}
        print_json(
            choices | {"dry_run": dry_run, "changed": changed, "sent": sent, "upload": upload}
        )
        return
    say(
        f"{AGENTS[agent]} {'would be' if dry_run else 'is'} connected to {connection['url']}",
        bold=True,
    )
    say(f"Token: {wording.acts_as(me)}")
    if connection["token"]:
        say(f"It comes from the environment, so hooks keep a copy in {connections_path()}.")
        say("To replace it, install again. `skillyard logout` removes it.")
    else:
        say(f"Hooks use your login, in {logins_path()}.")
    _print_changed(changed, dry_run)
    say("\nWhat is sent to the registry:" + "".join(f"\n- {line}" for line in sent))
    if upload:
        say(f"\nFor your latest coding session, {log}, that would be:")
        print_json(upload)
    if agent == CODEX and not dry_run:
        say(f"\nCodex runs only hooks that you trust. {wording.HOW_TO_TRUST}", bold=True)
    if not dry_run:
        say(f"\nIt applies from the next start. `skillyard connect {agent} --check` tests it.")


def _latest_upload(agent: str, shares: bool) -> tuple[Path | None, object]:
    from skillyard._hooks.upload import body_for

    logs = (claude_home() / "projects").glob("*/*.jsonl")
    if agent == CODEX:
        logs = (codex_home() / "sessions").rglob("rollout-*.jsonl")
    for log in sorted(logs, key=lambda path: path.lstat().st_mtime, reverse=True):
        if body := body_for(log, shares=shares):
            return log, body
    return None, None


def _uninstall(agent: str, project: Path | None, dry_run: bool, as_json: bool) -> None:
    from skillyard._connecting import manage

    changed = manage.uninstall(agent, project, dry_run=dry_run)
    if as_json:
        print_json({"agent": agent, "dry_run": dry_run, "changed": changed})
    else:
        _print_changed(changed, dry_run)


def _print_changed(paths: list[Path], dry_run: bool) -> None:
    for path in paths:
        say(f"{'Would change' if dry_run else 'Changed'} {path}")
    if not paths:
        say("The agent's files need no change.")


def _check(agent: str, as_json: bool) -> None:
    from skillyard._connecting.check import run_checks

    checks = run_checks(agent, Path.cwd())
    ok = all(check.ok for check in checks)
    if as_json:
        print_json({"agent": agent, "ok": ok, "checks": checks})
    else:
        for check in checks:
            say(f"{'ok' if check.ok else 'PROBLEM':<7}  {check.subject:<8}  {check.detail}")
    if not ok:
        raise typer.Exit(ExitCode.FAILED)
