import re
import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, Literal

import typer

import skillyard
from skillyard.cli.output import note, one_line, print_json, print_table, say, warn
from skillyard.cli.shared import Json, connect
from skillyard.models import Token

_DURATION = re.compile(r"([0-9]{1,5})([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

Role = Literal["reader", "agent", "reviewer", "admin"]

cli = typer.Typer(help="Create, list and revoke tokens. For admins.", no_args_is_help=True)


@cli.command()
def create(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Who holds it. Using a name again is a rotation.")
    ],
    role: Annotated[Role, typer.Option(help="Each includes the ones before it.")],
    namespace: Annotated[
        list[str] | None,
        typer.Option("--namespace", "-n", help="What it reaches; otherwise `default`. Repeatable."),
    ] = None,
    expires: Annotated[
        str | None, typer.Option(help="A span (12h, 30d, 2w) or an ISO date and time, in UTC.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Create a token. Only the secret goes to standard output, and it is shown once."""
    expires_at = None if expires is None else _moment(expires)
    with connect() as client:
        issue = partial(
            client.create_token, name, role, namespaces=namespace, expires_at=expires_at
        )
        try:
            issued = issue(allow_existing_name=False)
        except skillyard.Conflict as error:
            if error.code != "principal_exists":
                raise
            # Scripts rotate tokens this way, so it must not stop to ask.
            warn(error.detail)
            issued = issue()
    if as_json:
        print_json(issued)
        return
    reach = one_line(issued.namespaces or "all namespaces")
    note(f"Created token {issued.id} for {issued.name} ({issued.role} in {reach}). Copy it now:")
    say(issued.token)


@cli.command("list")
def list_tokens(
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="A part of the name.")
    ] = None,
    role: Annotated[Role | None, typer.Option(help="Only this role.")] = None,
    state: Annotated[
        Literal["active", "expired", "revoked"] | None, typer.Option(help="Only in this state.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List tokens, without their secrets."""
    with connect() as client:
        tokens = list(client.list_tokens(q=text, role=role, state=state))
    if as_json:
        print_json(tokens)
        return
    rows = ((one.id, one.name, one.role, _state(one), one.namespaces or "all") for one in tokens)
    print_table(("id", "name", "role", "state", "namespaces"), rows, "No such tokens.")


@cli.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="From `token list`.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Revoke a token, at once. At a terminal, it asks first if no other admin token works."""
    with connect() as client:
        try:
            client.revoke_token(token_id, allow_last_admin=False)
        except skillyard.Conflict as error:
            warn(error.detail)
            if sys.stdin.isatty() and not yes:
                typer.confirm("Revoke it all the same?", abort=True, err=True)
            client.revoke_token(token_id)
    if as_json:
        print_json({"id": token_id, "revoked": True})
    else:
        say(f"Revoked token {token_id}")


def _moment(text: str) -> datetime:
    if span := _DURATION.fullmatch(text):
        return datetime.now(UTC) + timedelta(**{_UNITS[span[2]]: int(span[1])})
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("--expires takes 12h, 30d, 2w or 2030-01-31.") from None


def _state(token: Token) -> str:
    if token.revoked_at:
        return "revoked"
    if token.expires_at is None:
        return "active"
    expired = token.expires_at <= datetime.now(UTC)
    return "expired" if expired else f"until {one_line(token.expires_at)}"
