from datetime import datetime
from itertools import islice
from typing import Annotated

import typer

from skillyard._refs import SkillRef
from skillyard.cli.output import one_line, print_json, print_table
from skillyard.cli.shared import InNamespace, Json, connect
from skillyard.models import AuditEvent

Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="In UTC, and included.")]


def audit(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Of what was done, by whom, or to what."),
    ] = None,
    namespace: InNamespace = None,
    skill: Annotated[str | None, typer.Option(help="[namespace/]name")] = None,
    actor: Annotated[str | None, typer.Option(help="The name of their token.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as version.approve, or token.")] = None,
    since: Day = None,
    until: Day = None,
    limit: Annotated[int, typer.Option(min=0, help="At most this many; 0 is all.")] = 50,
    as_json: Json = False,
) -> None:
    """Show who did what, newest first. For reviewers."""
    if skill is not None:
        ref = SkillRef.parse(skill)
        namespace, skill = ref.namespace if "/" in skill else namespace, ref.name
    with connect() as client:
        log = client.list_audit_events(
            namespace=namespace,
            skill=skill,
            actor=actor,
            action=action,
            q=" ".join(words) if words else None,
            since=since,
            until=until,
        )
        events = list(islice(log, limit or None))
    if as_json:
        print_json(events)
        return
    rows = ((e.at, e.actor, e.action, _subject(e), _details(e)) for e in events)
    print_table(("time", "actor", "action", "subject", "details"), rows, "No such events.")


def _subject(event: AuditEvent) -> object:
    if event.namespace and event.skill:
        return SkillRef(event.namespace, event.skill, event.version)
    return event.namespace


def _details(event: AuditEvent) -> str:
    return " ".join(f"{key}={one_line(value)}" for key, value in event.detail.items())
