from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from skillyard._operations.curating import ProposalDecision, wait_for
from skillyard._refs import ref_of
from skillyard.cli.checks import print_checks
from skillyard.cli.output import count, print_json, print_table, say
from skillyard.cli.shared import Comment, InNamespace, Json, Limit, Skill, connect, namespace_option
from skillyard.errors import SkillyardError
from skillyard.models import Curation, Retirement

if TYPE_CHECKING:
    from skillyard import Client


Ids = Annotated[list[int], typer.Argument(metavar="ID...", help="From `curate proposals`.")]
Skills = Annotated[list[str], typer.Argument(metavar="SKILL...", help="[namespace/]name")]
Wait = Annotated[bool, typer.Option("--wait/--no-wait", help="Until a worker has done it.")]

cli = typer.Typer(help="Merge, retire and promote skills. For reviewers.", no_args_is_help=True)


@cli.command()
def run(
    namespace: Annotated[str | None, namespace_option("Otherwise `default`.")] = None,
    wait: Wait = True,
    as_json: Json = False,
) -> None:
    """Look now for skills to merge, retire or revise. It only proposes."""
    with connect() as client:
        follow(client, client.start_curation(namespace=namespace), wait, as_json)


@cli.command()
def proposals(
    namespace: InNamespace = None,
    kind: Annotated[Literal["merge", "retire"] | None, typer.Option()] = None,
    status: Annotated[
        Literal["open", "accepted", "dismissed", "obsolete"], typer.Option()
    ] = "open",
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List proposals to merge or retire skills. Proposed revisions are in `review queue`."""
    with connect() as client:
        listed = client.list_proposals(namespace=namespace, kind=kind, status=status)
        found = list(islice(listed, limit))
    if as_json:
        print_json(found)
        return
    rows = ((p.id, p.kind, f"{p.namespace}/{p.name}", p.into, p.reason) for p in found)
    print_table(("id", "kind", "skill", "into", "reason"), rows, f"No proposal is {status}.")


@cli.command()
def accept(ids: Ids, comment: Comment = None, as_json: Json = False) -> None:
    """Carry out proposals. `curate reinstate` undoes that."""
    _decide(ids, "accept", comment, as_json)


@cli.command()
def dismiss(ids: Ids, comment: Comment = None, as_json: Json = False) -> None:
    """Turn proposals down. They come back only with new evidence."""
    _decide(ids, "dismiss", comment, as_json)


@cli.command()
def retire(skills: Skills, as_json: Json = False) -> None:
    """Stop serving skills. Nothing is deleted."""
    names = list(map(_whole, skills))
    with connect() as client:
        for name in names:
            _print_retirement(client.retire(name), as_json)


@cli.command()
def merge(
    skill: Skill,
    into: Annotated[str, typer.Option(help="The skill that stays: a name in the same namespace.")],
    as_json: Json = False,
) -> None:
    """Retire a skill in favour of another, to which its name then resolves."""
    into = into.removeprefix(f"{ref_of(skill).namespace}/")
    with connect() as client:
        _print_retirement(client.merge(_whole(skill), into=into), as_json)


@cli.command()
def reinstate(skill: Skill, as_json: Json = False) -> None:
    """Undo a retirement or a merge."""
    with connect() as client:
        _print_retirement(client.reinstate(_whole(skill)), as_json)


@cli.command()
def promote(
    skill: Skill,
    to: Annotated[str, typer.Option(help="The namespace.")],
    name: Annotated[str | None, typer.Option(help="Its name there; otherwise the same.")] = None,
    as_json: Json = False,
) -> None:
    """Propose a skill that trials have proven to another namespace."""
    with connect() as client:
        done = client.promote_to(_whole(skill), to, name=name)
    if as_json:
        print_json(done)
        return
    say(f"{'Proposed' if done.created else 'Unchanged:'} {done.ref} ({done.status})", bold=True)
    print_checks(done, done.warnings, pending=done.status == "pending")


def follow(client: "Client", curation: Curation, wait: bool, as_json: bool) -> None:
    if wait:
        curation = client._run(wait_for(curation))
    if curation.state == "failed":
        raise SkillyardError("curation_failed", curation.detail or "It failed.")
    if as_json:
        print_json(curation)
    elif curation.state == "queued":
        say(f"Queued as curation {curation.id}")
    elif curation.version is not None:
        say(f"Proposed {curation.namespace}/{curation.name}@{curation.version} (pending)")
    else:
        found = f"{count(curation.proposals, 'proposal')}, {count(curation.revisions, 'revision')}"
        say(curation.detail or f"New: {found}. See `curate proposals` and `review queue`.")


def _whole(skill: str) -> str:
    if ref_of(skill).version is not None:
        raise typer.BadParameter("this acts on a whole skill, so leave out the version.")
    return skill


def _decide(ids: list[int], decision: ProposalDecision, comment: str | None, as_json: bool) -> None:
    decided = []
    with connect() as client:
        for id in ids:
            decided.append(proposal := client.review_proposal(id, decision, comment=comment))
            if not as_json:
                say(f"Proposal {id} to {proposal.kind} {proposal.name} is {proposal.status}")
                say(proposal.notice)
    if as_json:
        print_json(decided)


def _print_retirement(done: Retirement, as_json: bool) -> None:
    if as_json:
        print_json(done)
        return
    state = "retired" if done.retired else "in service" if done.served_version else "reinstated"
    if done.merged_into:
        state = f"merged into {done.merged_into}"
    say(f"{done.namespace}/{done.name} is {state}")
    say(done.notice)
