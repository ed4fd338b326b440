from typing import Annotated, Any, Literal

import typer

from skillyard._operations.access import NamespaceSettings
from skillyard.cli.output import print_fields, print_json, print_table
from skillyard.cli.shared import Json, connect
from skillyard.models import Namespace

Name = Annotated[str, typer.Argument(metavar="NAME")]
Review = Annotated[
    Literal["manual", "auto"] | None,
    typer.Option(help="Under auto, a version is approved once its checks pass."),
]
Trials = Annotated[
    bool | None,
    typer.Option("--trials/--no-trials", help="Measure skills by withholding them at random."),
]
Holdout = Annotated[
    float | None, typer.Option(help="The share of episodes that get no skill, from 0 to 0.5.")
]
ReviewNotes = Annotated[
    bool | None,
    typer.Option("--review-notes/--no-review-notes", help="Agents' notes wait for a reviewer."),
]
MinPrincipals = Annotated[
    int | None, typer.Option(help="How many must report for an automatic quarantine.")
]
MaxEpisodes = Annotated[int | None, typer.Option(help="A trial's budget of episodes.")]
MaxDays = Annotated[int | None, typer.Option(help="A trial's budget of time.")]
Deadline = Annotated[int | None, typer.Option(help="Silence for this long counts as failure.")]
Retention = Annotated[int | None, typer.Option(help="Delete older episodes; 0 keeps them.")]
InduceOnline = Annotated[
    bool | None,
    typer.Option("--induce-online/--no-induce-online", help="Induce workflows as episodes end."),
]
ShareVerbatim = Annotated[
    bool | None,
    typer.Option("--share-verbatim/--no-share-verbatim", help="Recall shows other runs' values."),
]
RequireEvals = Annotated[
    bool | None,
    typer.Option("--require-evals/--no-require-evals", help="Hold a version until an eval passes."),
]
DailyCuration = Annotated[
    bool | None,
    typer.Option("--curation/--no-curation", help="Propose merges, retirements and revisions."),
]
UnusedDays = Annotated[int | None, typer.Option(help="Propose retiring what is unused this long.")]

cli = typer.Typer(help="List, create and change namespaces.", no_args_is_help=True)


@cli.command("list")
def list_namespaces(as_json: Json = False) -> None:
    """List the namespaces that you may read."""
    with connect() as client:
        _print(list(client.list_namespaces()), as_json)


@cli.command()
def show(name: Name, as_json: Json = False) -> None:
    """Show a namespace's settings."""
    with connect() as client:
        _print(client.get_namespace(name), as_json)


@cli.command()
def create(
    name: Name,
    review: Review = None,
    trials: Trials = None,
    holdout: Holdout = None,
    review_notes: ReviewNotes = None,
    trial_min_principals: MinPrincipals = None,
    trial_max_episodes: MaxEpisodes = None,
    trial_max_days: MaxDays = None,
    episode_deadline_seconds: Deadline = None,
    episode_retention_days: Retention = None,
    induce_online: InduceOnline = None,
    curation: DailyCuration = None,
    unused_days: UnusedDays = None,
    share_verbatim: ShareVerbatim = None,
    require_evals: RequireEvals = None,
    as_json: Json = False,
) -> None:
    """Create a namespace. For admins."""
    settings = _settings_among(locals())
    with connect() as client:
        _print(client.create_namespace(name, **settings), as_json)


@cli.command()
def update(
    name: Name,
    review: Review = None,
    trials: Trials = None,
    holdout: Holdout = None,
    review_notes: ReviewNotes = None,
    trial_min_principals: MinPrincipals = None,
    trial_max_episodes: MaxEpisodes = None,
    trial_max_days: MaxDays = None,
    episode_deadline_seconds: Deadline = None,
    episode_retention_days: Retention = None,
    induce_online: InduceOnline = None,
    curation: DailyCuration = None,
    unused_days: UnusedDays = None,
    share_verbatim: ShareVerbatim = None,
    require_evals: RequireEvals = None,
    as_json: Json = False,
) -> None:
    """Change a namespace's settings. For admins."""
    settings = _settings_among(locals())
    if not settings:
        raise typer.BadParameter("give a setting to change, such as --review.")
    with connect() as client:
        _print(client.update_namespace(name, **settings), as_json)


def _settings_among(options: dict[str, Any]) -> dict[str, Any]:
    names = NamespaceSettings.__annotations__
    return {name: options[name] for name in names if options[name] is not None}


def _print(found: Namespace | list[Namespace], as_json: bool) -> None:
    if as_json:
        print_json(found)
    elif isinstance(found, Namespace):
        print_fields(found.model_dump())
    else:
        rows = ((space.name, space.review, space.trials, space.created_at) for space in found)
        print_table(("namespace", "review", "trials", "created"), rows)
