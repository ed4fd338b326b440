from typing import Annotated

import typer

from skillyard.cli.output import count, note, print_json, print_table, say, warn
from skillyard.cli.shared import InNamespace, Json, Label, connect, namespace_option
from skillyard.models import Feed

cli = typer.Typer(help="Read-only URLs for `npx skills add`. For reviewers.", no_args_is_help=True)


@cli.command()
def create(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Otherwise all that is served, now or later."),
    ] = None,
    namespace: Annotated[str | None, namespace_option("Otherwise `default`.")] = None,
    label: Label = None,
    as_json: Json = False,
) -> None:
    """Create a feed. Only its URL goes to standard output. It holds a key, and is shown once."""
    if any("/" in name or "@" in name for name in names or ()):
        raise typer.BadParameter("give bare names and --namespace. A feed follows what is served.")
    with connect() as client:
        feed = client.create_feed(namespace=namespace, skills=names or None, label=label)
    if as_json:
        print_json(feed)
        return
    scope = count(len(feed.skills), "skill") if feed.skills else "all skills"
    note(
        f"Created feed {feed.id} of {scope} in {feed.namespace}. Anyone with its URL can read them."
    )
    for message in dict.fromkeys(warning.message for warning in feed.warnings):
        skills = (warning.skill for warning in feed.warnings if warning.message == message)
        warn(f"{', '.join(skills)}: {message}")
    note("Copy it now, for `DISABLE_TELEMETRY=1 npx skills add URL` (telemetry can send it):")
    say(feed.url)


@cli.command("list")
def list_feeds(namespace: InNamespace = None, as_json: Json = False) -> None:
    """List feeds, without their URLs."""
    with connect() as client:
        feeds = list(client.list_feeds(namespace=namespace))
    if as_json:
        print_json(feeds)
        return
    rows = (
        (f.id, f.label, f.namespace, f.creator, f.created_at, _state(f), f.skills or "all")
        for f in feeds
    )
    print_table(
        ("id", "label", "namespace", "creator", "created", "state", "skills"), rows, "No feeds."
    )


@cli.command()
def revoke(
    feed_id: Annotated[str, typer.Argument(metavar="ID", help="From `feed list`.")],
    as_json: Json = False,
) -> None:
    """Revoke a feed, at once. Skills that were installed from it stay where they are."""
    with connect() as client:
        client.revoke_feed(feed_id)
    if as_json:
        print_json({"id": feed_id, "revoked": True})
    else:
        say(f"Revoked feed {feed_id}")


def _state(feed: Feed) -> str:
    return "active" if feed.active else "revoked" if feed.revoked_at else "creator lost access"
