from typing import Annotated

import typer

from skillyard.cli.output import print_json, print_table, say
from skillyard.cli.shared import Json, connect

Name = Annotated[str, typer.Argument(metavar="NAME", help="From `person list`.")]

cli = typer.Typer(
    help="List, disable and enable those who use single sign-on. For admins.", no_args_is_help=True
)


@cli.command("list")
def list_people(
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="A part of a name or an e-mail address.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the people who have signed in."""
    with connect() as client:
        people = list(client.list_people(text))
    if as_json:
        print_json(people)
        return
    rows = (
        (
            one.name,
            one.full_name,
            "disabled" if one.disabled_at else one.role,
            "all" if one.namespaces is None else one.namespaces,
            len(one.logins),
            one.signed_in_at,
        )
        for one in people
    )
    print_table(("name", "full name", "role", "namespaces", "logins", "signed in"), rows)


@cli.command()
def disable(
    name: Name,
    keep_issued_tokens: Annotated[
        bool,
        typer.Option("--keep-issued-tokens", help="Spare the tokens that they made as an admin."),
    ] = False,
    as_json: Json = False,
) -> None:
    """End a person's sign-ins, logins and feeds, and the tokens that they made, at once."""
    with connect() as client:
        person = client.disable_person(name, keep_issued_tokens=keep_issued_tokens)
    if as_json:
        print_json(person)
        return
    say(f"Disabled {person.name}. Their sign-ins, logins and feeds have ended.")
    for token in person.revoked_tokens:
        say(f"Revoked token {token.id} of {token.name} ({token.role}), which they made.")


@cli.command()
def enable(name: Name, as_json: Json = False) -> None:
    """Let a person sign in again. What they held stays ended."""
    with connect() as client:
        person = client.enable_person(name)
    if as_json:
        print_json(person)
    else:
        say(f"{person.name} can sign in again.")
