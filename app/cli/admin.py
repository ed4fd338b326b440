"""The operator's one-off commands."""

import json
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from app.access.operator import FIRST_ADMIN, mint_admin_token
from app.access.tokens import PrincipalName
from app.cli.startup import open_registry
from app.errors import Conflict
from app.infra.db.database import Database
from app.infra.providers.embedders import Embedders
from app.infra.registry import Registry
from app.settings import load_settings
from app.web.main import create_app


def admin_token(
    name: Annotated[str, typer.Option(help="The principal that it belongs to.")] = FIRST_ADMIN,
) -> None:
    """Print a new admin token. Works whether or not the server is running."""
    try:
        name = TypeAdapter(PrincipalName).validate_python(name)
    except ValidationError:
        raise typer.BadParameter("use 1 to 100 characters on one line") from None
    with open_registry(load_settings()) as registry:
        try:
            print(mint_admin_token(registry, name))
        except Conflict as error:
            raise typer.BadParameter(error.detail) from None


def migrate() -> None:
    """Bring the database to the current schema, as `serve` also does."""
    with open_registry(load_settings()):
        print("The database is up to date.")


def openapi() -> None:
    """Print the OpenAPI spec."""
    settings = load_settings()
    never_connected = Registry(settings, Database("postgresql://"), Embedders(settings))
    print(json.dumps(create_app(never_connected).openapi(), indent=2))
