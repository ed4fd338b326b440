"""`skillyard-server`: the operator's commands."""

import sys

import typer

from app.cli import admin, backups, reindex, serve
from app.errors import SetupError

cli = typer.Typer(
    help="Run and look after a Skillyard registry. Settings are SKILLYARD_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.command()(serve.serve)
cli.command()(serve.worker)
cli.command()(admin.admin_token)
cli.command()(reindex.reindex)
cli.command()(backups.backup)
cli.command()(backups.restore)
cli.command()(backups.verify)
cli.command()(admin.migrate)
cli.command()(admin.openapi)


def main() -> None:
    try:
        cli()
    except SetupError as error:
        sys.exit(f"error: {error}")
