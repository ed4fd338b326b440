from typing import Annotated

import typer

import skillyard
from skillyard.cli.output import note, print_json, print_table, say
from skillyard.cli.shared import InNamespace, Json, Label, connect

cli = typer.Typer(help="Post reviews and quarantines to a URL. For admins.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="From `webhook list`.")]


@cli.command()
def create(
    url: Annotated[str, typer.Argument(metavar="URL")],
    events: Annotated[
        list[str] | None,
        typer.Option("--event", help="version.pending, version.quarantined or trial.alert."),
    ] = None,
    namespace: InNamespace = None,
    label: Label = None,
    as_json: Json = False,
) -> None:
    """Create a webhook. Only its signing secret goes to standard output, and is shown once."""
    with connect() as client:
        webhook = client.create_webhook(url, events=events, namespace=namespace, label=label)
    if as_json:
        print_json(webhook)
        return
    note(f"Created webhook {webhook.id} for {', '.join(webhook.events)}. Its secret:")
    say(webhook.secret)


@cli.command("list")
def list_webhooks(as_json: Json = False) -> None:
    """List webhooks, with how their deliveries are going."""
    with connect() as client:
        found = list(client.list_webhooks())
    if as_json:
        print_json(found)
        return
    headings = ("id", "label", "host", "namespace", "created", "delivered", "waiting", "error")
    rows = (
        (w.id, w.label, w.host, w.namespace, w.created_at, w.delivered_at, w.waiting, w.last_error)
        for w in found
    )
    print_table(headings, rows, "No webhooks.")


@cli.command("test")
def send_test(id: Id, as_json: Json = False) -> None:
    """Post a test message now."""
    with connect() as client:
        result = client.test_webhook(id)
    if as_json:
        print_json(result)
    elif not result.error:
        say("The test message was delivered.")
    if result.error:
        raise skillyard.ServerError("webhook_failed", f"It was not delivered. {result.error}")


@cli.command()
def retry(id: Id, as_json: Json = False) -> None:
    """Enable a webhook, and try its waiting messages at once."""
    with connect() as client:
        client.retry_webhook(id)
    if as_json:
        print_json({"id": id, "queued": True})
    else:
        say(f"Queued the waiting messages of webhook {id}")


@cli.command()
def delete(id: Id, as_json: Json = False) -> None:
    """Delete a webhook, with the messages that still wait."""
    with connect() as client:
        client.delete_webhook(id)
    if as_json:
        print_json({"id": id, "deleted": True})
    else:
        say(f"Deleted webhook {id}")
