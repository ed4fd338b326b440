import os
import sys
from getpass import getpass
from pathlib import Path
from typing import Annotated

import typer

from skillyard._agents import AGENTS
from skillyard._files import read_text
from skillyard._hooks.connections import forget_saved_tokens, load_connections
from skillyard._local.login import load_logins, resolve_login, resolve_url
from skillyard._local.storage import logins_path
from skillyard.cli.browser_login import revoke_login, token_from_browser
from skillyard.cli.output import one_line, print_fields, print_json, say, warn
from skillyard.cli.shared import Json, connect
from skillyard.errors import InvalidInput, NotFound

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
    browser: Annotated[
        bool, typer.Option("--browser", help="Use single sign-on even without a terminal.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Log in through the browser if the registry has single sign-on, or else with a token."""
    if browser and token_file:
        raise typer.BadParameter("choose one of --browser and --token-file.")
    url = resolve_url(url)
    load_logins()  # A damaged file is reported before anyone is sent to a browser.
    token = None
    if browser or (token_file is None and sys.stdin.isatty()):
        token = token_from_browser(url)
    if browser and token is None:
        raise NotFound("sso_not_configured", f"{url} has no single sign-on. Log in with a token.")
    is_own, token = token is not None, token or _read_token(url, token_file)
    with connect(url, token) as client:
        me = client.whoami()
    _store(url, token, is_own=is_own)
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
        if is_own:
            say(f"It reaches {one_line(me.namespaces)}, and expires {one_line(me.expires_at)}.")


def logout(url: Url = None, as_json: Json = False) -> None:
    """Forget the stored token. One from the browser is also revoked; any other stays valid."""
    url, logins = resolve_url(url), load_logins()
    token = logins.tokens.pop(url, None)
    if forgotten := token is not None:
        logins.save()
    revoked = token is not None and url in logins.from_browser and revoke_login(url, token)
    forgotten |= forget_saved_tokens(url)
    if as_json:
        print_json({"url": url, "forgotten": forgotten, "revoked": revoked})
    elif revoked:
        say(f"Revoked and forgot the token for {url}.")
    else:
        say(f"Forgot the token for {url}." if forgotten else f"No token is stored for {url}.")


def whoami(
    show_token: Annotated[
        bool, typer.Option("--show-token", help="Print only its secret, for an MCP configuration.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show the registry and the token in use."""
    with connect() as client:
        me = client.whoami()
    secret = {"token": resolve_login(None, None)[1]} if show_token else {}
    if as_json:
        print_json({"url": client.url, **me.model_dump(), **secret})
        return
    if show_token:
        say(str(secret["token"]))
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


def _store(url: str, token: str, *, is_own: bool) -> None:
    logins = load_logins()
    earlier = logins.tokens[url] if url in logins.from_browser else None
    logins.url, logins.tokens[url] = url, token
    if token != earlier:
        logins.from_browser = [one for one in logins.from_browser if one != url] + [url] * is_own
    logins.save()
    if earlier and token != earlier:
        revoke_login(url, earlier)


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
            "token_missing",
            "No token was given. Type it, pipe it in, or use --token-file or --browser.",
        )
    return token.strip()
