from itertools import islice
from typing import Annotated

import typer

from skillyard._sources.task_lists import read_tasks
from skillyard.cli.output import count, print_json, print_table, say, warn
from skillyard.cli.shared import InNamespace, Json, Limit, connect, namespace_option

TASK_FILE_HELP = "One task a line, JSON Lines, a JSON list or CSV; - is standard input."

OfNamespace = Annotated[str | None, namespace_option("Which one; otherwise `default`.")]
Contains = Annotated[str | None, typer.Option(help="Only tasks with this text, in any case.")]

cli = typer.Typer(help="The tasks that skills are scored against.", no_args_is_help=True)


@cli.command()
def add(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help=TASK_FILE_HELP)],
    namespace: OfNamespace = None,
    as_json: Json = False,
) -> None:
    """Add tasks. Those that are already known are passed over."""
    tasks = read_tasks(files)
    with connect() as client:
        done = client.add_tasks(tasks, namespace=namespace)
    if as_json:
        print_json(done)
    else:
        now = f"{done.namespace} now has {done.task_count:,}"
        say(f"Read {count(len(tasks), 'task')} and added {done.added:,}: {now}.")


@cli.command("list")
def list_tasks(
    namespace: InNamespace = None,
    contains: Contains = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List tasks, newest first. For reviewers."""
    with connect() as client:
        tasks = list(islice(client.list_tasks(namespace=namespace, contains=contains), limit))
    if as_json:
        print_json(tasks)
        return
    rows = ((task.id, task.namespace, task.posted, task.task) for task in tasks)
    print_table(("id", "namespace", "posted", "task"), rows, "No tasks.")


@cli.command()
def delete(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    namespace: OfNamespace = None,
    contains: Contains = None,
    everything: Annotated[bool, typer.Option("--all", help="Every task.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Take tasks out of the corpus. For reviewers."""
    if bool(ids) + bool(contains) + everything != 1:
        raise typer.BadParameter("give one of these: ids, --contains or --all.")
    namespace = namespace or "default"
    with connect() as client:
        if not ids:
            ids = [task.id for task in client.list_tasks(namespace=namespace, contains=contains)]
            if ids and not yes:
                question = f"Delete {count(len(ids), 'task')} from {namespace}?"
                typer.confirm(question, abort=True, err=True)
        deleted = client.delete_tasks(ids, namespace=namespace)
    if missing := len(set(ids)) - deleted:
        warn(f"{count(missing, 'id')} matched no task in {namespace}.")
    if as_json:
        print_json({"deleted": deleted})
    else:
        say(f"Deleted {count(deleted, 'task')}.")
