import os
import sys
from getpass import getpass
from pathlib import Path
from typing import Annotated

import typer

from skillyard._agents import AGENTS
from skillyard._files import read_text
from skillyard._hooks.connections import forget_saved_tokens, load_connections
from skillyard._local.login import load_logins, resolve_url
from skillyard._local.storage import logins_path
from skillyard.cli.output import print_fields, print_json, say, warn
from skillyard.cli.shared import Json, connect
from skillyard.errors import InvalidInput

Url = Annotated[
    str | None,
    typer.Argument(metavar="[URL]", help="The registry; otherwise the one in use."),
]


def login(
    url: Url = None,
    token_file: Annotated[
        Path | None,
        typer.Option(help="Read the token from this file, not from a prompt or standard input."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check a token, and store it for this registry."""
    url, logins = resolve_url(url), load_logins()
    token = _read_token(url, token_file)
    with connect(url, token) as client:
        me = client.whoami()
    logins.url, logins.tokens[url] = url, token
    logins.save()
    forget_saved_tokens(url, me.name)
    _warn_of_other_connections(url)
    if os.environ.get("SKILLYARD_TOKEN", "") not in ("", token):
        warn("SKILLYARD_TOKEN is set, and overrides this login.")
    if resolve_url() != url:
        warn("SKILLYARD_URL is set, and overrides this login.")
    if as_json:
        print_json({"url": url, **me.model_dump()})
    else:
        say(f"Logged in to {url} as {me.name} ({me.role}). The token is in {logins_path()}.")


def logout(url: Url = None, as_json: Json = False) -> None:
    """Forget the stored token. It stays valid until it is revoked."""
    url, logins = resolve_url(url), load_logins()
    forgotten = logins.tokens.pop(url, None) is not None
    if forgotten:
        logins.save()
    forgotten |= forget_saved_tokens(url)
    if as_json:
        print_json({"url": url, "forgotten": forgotten})
    else:
        say(f"Forgot the token for {url}." if forgotten else f"No token is stored for {url}.")


def whoami(as_json: Json = False) -> None:
    """Show the registry and the token in use."""
    with connect() as client:
        me = client.whoami()
    if as_json:
        print_json({"url": client.url, **me.model_dump()})
        return
    print_fields(
        {
            "Registry": client.url,
            "Name": me.name,
            "Role": me.role,
            "Namespaces": me.namespaces or "all",
            "Expires": me.expires_at,
        }
    )


def _warn_of_other_connections(url: str) -> None:
    for connection in load_connections():
        if connection["url"] != url or connection["token"]:
            agent, project = connection["agent"], connection["project"]
            where = f" --project` in {project}" if project else "`"
            warn(
                f"{AGENTS[agent]} stays connected to {connection['url']} as "
                f"{connection['principal']}. To change that, run "
                f"`skillyard connect {agent} --install{where}."
            )


def _read_token(url: str, file: Path | None) -> str:
    if file == Path("-"):
        file = None
    if file is None and sys.stdin.isatty():
        token = getpass(f"Token for {url}: ")
    else:
        content = file.expanduser().read_bytes() if file else sys.stdin.buffer.read()
        token = read_text(content)
    if not token.strip():
        raise InvalidInput(
            "token_missing", "No token was given. Type it, pipe it in, or use --token-file."
        )
    return token.strip()
