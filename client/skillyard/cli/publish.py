from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillyard._local.folders import has_siblings
from skillyard.cli.checks import print_checks, print_rejection, utility_of
from skillyard.cli.deciding import print_waiting
from skillyard.cli.output import one_line, print_json, say, warn
from skillyard.cli.shared import (
    Approve,
    ApproveFlagged,
    Json,
    Model,
    ToNamespace,
    connect,
    require_reviewer,
)
from skillyard.errors import NotFound
from skillyard.models import Published, Rejection

if TYPE_CHECKING:
    from skillyard import Client


def publish(
    path: Annotated[
        Path,
        typer.Argument(metavar="PATH", help="A skill's folder, a SKILL.md, a zip or a tar.gz."),
    ],
    namespace: ToNamespace = None,
    name: Annotated[str | None, typer.Option(help="Overrides the name in SKILL.md.")] = None,
    base_version: Annotated[
        int | None, typer.Option(help="Fail unless this is still the newest; 0 for a new skill.")
    ] = None,
    model: Model = None,
    approve: Approve = False,
    approve_flagged: ApproveFlagged = False,
    as_json: Json = False,
) -> None:
    """Publish a version of one skill."""
    approve = approve or approve_flagged
    with connect() as client:
        if approve:
            require_reviewer(client)
        done = client.publish_path(
            path, name=name, namespace=namespace, base_version=base_version, model=model
        )
        if approve and done.status == "pending":
            if (done.flagged or done.adds_hooks_or_servers) and not approve_flagged:
                cause = "A finding blocks it" if done.flagged else "It can start hooks or servers"
                warn(f"{cause}. To override: skillyard review approve {done.ref}")
            else:
                for hold in done.holds:
                    if hold.code != "manual_review":
                        warn(f"Approving it overrides this: {one_line(hold.message)}")
                state = client.review(done, "approve").model_dump(
                    include={"status", "rollout_notice"}
                )
                done = done.model_copy(update=state | {"holds": []})
        rejection = None if as_json else _rejection_behind(client, done)
    if has_siblings(path):
        warn(f"Only {path.name} was sent. Publish its folder to include the files beside it.")
    if as_json:
        print_json(done)
        return
    say(f"{'Published' if done.created else 'Unchanged:'} {done.ref} ({done.status})", bold=True)
    if utility := utility_of(done):
        say(f"  utility: {utility}")
    print_checks(done, done.warnings, pending=done.status == "pending")
    if rejection:
        print_rejection(rejection)
    print_waiting(done)


def _rejection_behind(client: "Client", done: Published) -> Rejection | None:
    if done.status == "rejected" or any(hold.code == "follows_refusal" for hold in done.holds):
        # The same content may be another author's version, which the caller cannot read.
        with suppress(NotFound):
            return client.get_skill(done).rejection
    return None
