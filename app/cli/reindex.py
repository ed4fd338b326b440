"""`skillyard-server reindex`."""

from typing import Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from app.cli.maintenance.rebuild_recall import index_episode_again, list_episodes_with_steps
from app.cli.maintenance.repair import repair_indexes
from app.cli.startup import open_registry
from app.errors import SetupError, Unavailable
from app.infra.registry import Registry
from app.settings import load_settings
from app.skills.reanalysis import analyse_again, list_versions
from app.skills.search_index.backfill import backfill, count_missing
from app.skills.search_index.models import Model
from app.skills.search_index.reindex import activate, choose_target, drop_retired

_RESUME = "Search still works. Run `skillyard-server reindex` again to go on from here."


def reindex(
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Repair the index, from every version and step.")
    ] = False,
) -> None:
    """Change search to the configured embedding model. Servers keep answering meanwhile."""
    with open_registry(load_settings()) as registry:
        try:
            model, embedded = _run(registry, rebuild)
        except Unavailable as error:
            raise SetupError(f"{error.detail} {_RESUME}") from None
        except KeyboardInterrupt:
            raise SetupError(f"Stopped. {_RESUME}") from None
        missing = count_missing(registry, model)
    print(f"Search uses {model.spec}. Versions embedded in this run: {embedded:,}.")
    if missing:
        print(f"Versions with no vector, which search finds by keywords alone: {missing:,}.")


def _run(registry: Registry, rebuild: bool) -> tuple[Model, int]:
    if rebuild:
        repair_indexes(registry.db)
        with _progress() as progress:
            for key in progress.track(list_versions(registry), description="Reading"):
                analyse_again(registry, key)
            for episode in progress.track(
                list_episodes_with_steps(registry), description="Reading episodes"
            ):
                index_episode_again(registry, episode)
    model = choose_target(registry, afresh=rebuild)
    with _progress() as progress:
        embedded = _embed_missing(registry, model, progress)
        # Versions can be published at any moment, so those still missing are embedded once before
        # the switch to the new model and once after it.
        embedded += sum(backfill(registry, model))
        if not activate(registry, model):
            raise SetupError("Another reindex, to another model, has taken over. Let it finish.")
        embedded += sum(backfill(registry, model))
    drop_retired(registry)
    return model, embedded


def _embed_missing(registry: Registry, model: Model, progress: Progress) -> int:
    total = count_missing(registry, model)
    task = progress.add_task("Embedding", total=total)
    done = 0
    for count in backfill(registry, model):
        done += count
        progress.update(task, completed=done, total=max(done, total))
        # The progress bar is drawn only on a terminal. Elsewhere, print a line at every 5%.
        if not progress.console.is_terminal and 20 * done % max(total, 1) < 20 * count:
            progress.console.print(f"Embedded {done:,} of {max(done, total):,}")
    return done


def _progress() -> Progress:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=Console(stderr=True))
