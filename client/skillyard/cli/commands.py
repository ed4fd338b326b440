"""The list of commands."""

from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from skillyard import __version__

# Each value names a module of this package and the function or group in it. They are strings so
# that running one command does not import the others.
COMMANDS = {
    "login": "login:login",
    "logout": "login:logout",
    "whoami": "login:whoami",
    "search": "search:search",
    "list": "skills:list_skills",
    "show": "skills:show",
    "history": "skills:history",
    "diff": "skills:diff",
    "pull": "pull:pull",
    "test": "skill_tests:test",
    "eval": "evals:evaluate",
    "publish": "publish:publish",
    "test-log": "skill_tests:test_log",
    "evals": "evals:show_evals",
    "import": "importing:import_skills",
    "export": "sync:export",
    "sync": "sync:sync",
    "connect": "connect:connect",
    "report": "experiences:report",
    "experiences": "experiences:experiences",
    "memory": "experiences:memory",
    "links": "links:links",
    "recall": "recall:recall",
    "induce": "induction:induce",
    "inductions": "induction:inductions",
    "sources": "induction:sources",
    "evidence": "evidence:evidence",
    "impact": "evidence:impact",
    "usage": "usage:usage",
    "transfer": "evidence:transfer",
    "audit": "audit:audit",
    "doctor": "doctor:doctor",
    "review": "review:cli",
    "brief": "briefs:cli",
    "curate": "curation:cli",
    "notes": "notes:cli",
    "episode": "context:cli",
    "feed": "feeds:cli",
    "tasks": "tasks:cli",
    "maintainer": "maintainers:cli",
    "webhook": "webhooks:cli",
    "person": "people:cli",
    "token": "tokens:cli",
    "namespace": "namespaces:cli",
}


def build_cli(names: Iterable[str] = COMMANDS) -> typer.Typer:
    cli = typer.Typer(
        help="Publish, review, search and pull skills. "
        "A skill is written [namespace/]name[@version].",
        epilog="SKILLYARD_URL and SKILLYARD_TOKEN override what `login` stored.",
        context_settings={"help_option_names": ["-h", "--help"]},
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        callback=_options,
    )
    for name in names:
        module, _, attribute = COMMANDS[name].partition(":")
        command = getattr(import_module(f"skillyard.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            cli.add_typer(command, name=name)
        else:
            cli.command(name)(command)
    return cli


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"skillyard {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
