import math
import sys
from itertools import islice
from typing import Annotated

import typer

import skillyard
from skillyard.cli.output import count, note, print_json, print_table
from skillyard.cli.shared import InNamespace, Json, Limit, connect, namespace_option
from skillyard.models import Induction, InductionEstimate, SourceEpisode

# At a terminal, an induction with more input tokens than this needs confirmation.
_LARGE_RUN_TOKENS = 200_000


def induce(
    namespace: Annotated[str | None, namespace_option("Otherwise `default`.")] = None,
    method: Annotated[
        str | None,
        typer.Option(help="mining, which needs no model; or notes, code or task_notes."),
    ] = None,
    max_workflows: Annotated[
        int | None, typer.Option(min=1, help="Add none beyond this many; otherwise 200.")
    ] = None,
    max_episodes: Annotated[
        int | None, typer.Option(min=1, help="How many new ones a model reads; otherwise 100.")
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=1, help="Stop before a model has used more than this.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show the requests and tokens that it takes.")
    ] = False,
    wait: Annotated[bool, typer.Option("--wait/--no-wait", help="Until it is done.")] = True,
    as_json: Json = False,
) -> None:
    """Turn a namespace's episodes into skills, which then go through review."""
    with connect() as client:
        if dry_run or method not in (None, "mining"):
            estimate = client.estimate_induction(
                namespace=namespace, method=method or "mining", max_episodes=max_episodes
            )
            _show_estimate(estimate, as_json=as_json and dry_run)
            if dry_run:
                return
            if estimate.input_tokens > _LARGE_RUN_TOKENS and not max_tokens and sys.stdin.isatty():
                typer.confirm("Go on, with no --max-tokens?", abort=True, err=True)
        induction = client.induce(
            namespace=namespace,
            method=method,
            max_workflows=max_workflows,
            max_episodes=max_episodes,
            max_tokens=max_tokens,
            wait=math.inf if wait else 0,
        )
    _show(induction, as_json=as_json)
    if induction.state == "failed":
        raise skillyard.ServerError("induction_failed", f"Induction {induction.id} failed.")


def inductions(
    induction_id: Annotated[
        int | None, typer.Argument(metavar="[ID]", min=0, help="Show what this one made.")
    ] = None,
    namespace: InNamespace = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List inductions, newest first."""
    with connect() as client:
        if induction_id is not None:
            _show(client.get_induction(induction_id), as_json=as_json)
            return
        found = list(islice(client.list_inductions(namespace=namespace), limit))
    if as_json:
        print_json(found)
        return
    headings = ("id", "namespace", "method", "online", "state", "episodes", "started")
    rows = (
        (i.id, i.namespace, i.method, i.online, i.state, i.episodes, i.created_at) for i in found
    )
    print_table(headings, rows, "No inductions.")


def sources(
    skill: Annotated[str, typer.Argument(metavar="SKILL", help="[namespace/]name[@version]")],
    as_json: Json = False,
) -> None:
    """List the episodes that a version was induced from. For reviewers."""
    with connect() as client:
        version = skill if "@" in skill else client.get_skill(skill)
        found = list(client.list_sources(version))
    if as_json:
        print_json(found)
        return
    rows = ((source.episode, source.success, _span(source), source.task) for source in found)
    print_table(("episode", "success", "steps", "task"), rows, "No episode is linked to it.")


def _show_estimate(estimate: InductionEstimate, *, as_json: bool) -> None:
    if as_json:
        print_json(estimate)
        return
    note(
        f"Reading {count(estimate.episodes, 'new episode')} takes "
        f"{count(estimate.requests, 'request')} to a model: about {estimate.input_tokens:,} tokens "
        f"in, and at most {estimate.max_output_tokens:,} out. Merging adds a request per skill."
    )


def _show(induction: Induction, *, as_json: bool) -> None:
    made = induction.versions
    if as_json:
        print_json(induction)
    else:
        rows = ((f"{v.namespace}/{v.name}@{v.version}", v.kind, v.status) for v in made)
        print_table(("skill", "kind", "status"), rows)
    if induction.state == "done":
        note(
            f"Read {count(induction.episodes, 'episode')} and made {count(len(made), 'version')}; "
            f"{induction.unchanged:,} unchanged, {induction.skipped:,} skipped."
        )
    elif induction.state != "failed":
        note(f"It is {induction.state}. Follow it with `skillyard inductions {induction.id}`.")
    if induction.requests:
        note(
            f"The model used {induction.tokens:,} tokens in {count(induction.requests, 'request')}."
        )
    if induction.detail:
        note(induction.detail)
    if any(version.status == "pending" for version in made):
        note("The pending ones wait for a reviewer: `skillyard review`.")


def _span(source: SourceEpisode) -> str:
    return "all" if source.first_step is None else f"{source.first_step}-{source.last_step}"
