from itertools import islice
from typing import Annotated

import typer

from skillyard._operations.experiences import NoteDecision
from skillyard.cli.output import note, one_line, print_json, say
from skillyard.cli.shared import InNamespace, Json, Limit, Skill, connect

Ids = Annotated[
    list[int], typer.Argument(metavar="ID...", help="From `notes pending` or `experiences`.")
]

cli = typer.Typer(help="Approve or hide what agents reported. For reviewers.", no_args_is_help=True)


@cli.command()
def pending(namespace: InNamespace = None, limit: Limit = None, as_json: Json = False) -> None:
    """Show, in full, the entries whose text waits for a reviewer. Oldest first."""
    with connect() as client:
        entries = list(islice(client.list_pending_notes(namespace=namespace), limit))
    if as_json:
        print_json(entries)
        return
    if not entries:
        note("No notes wait for review.")
    for entry in entries:
        who = f"{one_line(entry.reporter)}, {one_line(entry.created_at)}"
        say(f"{entry.ref} {entry.id}  ({who})", bold=True)
        for label, text in (("note", entry.note), ("task", entry.task)):
            if text:
                say(f"  {label}: {one_line(text)}")
        for finding in entry.findings:
            say(f"  finding: {one_line(finding.message)} [{finding.rule}]", fg="red")


@cli.command()
def approve(skill: Skill, ids: Ids, as_json: Json = False) -> None:
    """Let other agents see these entries, marked as reviewed."""
    _decide(skill, ids, "approve", as_json)


@cli.command()
def hide(skill: Skill, ids: Ids, as_json: Json = False) -> None:
    """Take entries out of the log, the memory and the counts."""
    _decide(skill, ids, "hide", as_json)


@cli.command()
def restore(skill: Skill, ids: Ids, as_json: Json = False) -> None:
    """Bring hidden entries back as approved, whoever hid them."""
    _decide(skill, ids, "restore", as_json)


@cli.command()
def erase(
    skill: Skill,
    ids: Ids,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Erase entries for good. For admins."""
    if not yes:
        listed = ", ".join(map(str, ids))
        typer.confirm(f"Erase {listed} from the log of {skill} for good?", abort=True, err=True)
    with connect() as client:
        for id in dict.fromkeys(ids):
            client.erase_experience(skill, id)
            if not as_json:
                say(f"Entry {id} is erased")
    if as_json:
        print_json({"erased": list(dict.fromkeys(ids))})


def _decide(skill: str, ids: list[int], decision: NoteDecision, as_json: bool) -> None:
    entries = []
    with connect() as client:
        for id in ids:
            entries.append(entry := client.review_experience(skill, id, decision))
            if not as_json:
                say(f"Entry {entry.id} on {entry.ref} is {entry.status}")
    if as_json:
        print_json(entries)
