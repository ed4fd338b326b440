from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from skillyard.cli.output import note, print_json, print_table
from skillyard.cli.shared import InNamespace, Json, Limit, connect


def usage(
    namespace: InNamespace = None,
    days: Annotated[int, typer.Option(min=1, max=36_500, help="The length of the period.")] = 30,
    until: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="The day after the period; otherwise it ends now."),
    ] = None,
    unused: Annotated[bool, typer.Option("--unused", help="Only those that nobody used.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Show in how many episodes each skill was offered and used, the most used first."""
    end = until and until.replace(tzinfo=UTC)
    since = (end or datetime.now(UTC)) - timedelta(days=days)
    with connect() as client:
        found = client.list_usage(namespace=namespace, since=since, until=end, unused=unused)
        skills = sorted(found, key=lambda skill: (-skill.used, -skill.offered))[:limit]
    if as_json:
        print_json(skills)
        return
    counts = ("offered", "withheld", "used", "reported", "principals")
    rows = (
        (f"{s.namespace}/{s.name}", *(getattr(s, name) for name in counts), s.last_used_at)
        for s in skills
    )
    print_table(("skill", *counts, "last used"), rows, "No such skills.")
    if any(skill.offered and not skill.used for skill in skills):
        note("An agent can follow a skill that came with its prompt, and leave no trace of use.")
