from itertools import islice
from typing import Annotated

import typer

from skillyard._refs import SkillRef, number_of
from skillyard.cli import added_cases
from skillyard.cli.deciding import decide, decide_named, only_one, print_decided
from skillyard.cli.evidence import alerts, dismiss, restart
from skillyard.cli.output import count, print_json, print_table, say, warn
from skillyard.cli.shared import (
    SKILL_HELP,
    ApproveFlagged,
    Comment,
    InNamespace,
    Json,
    Limit,
    Skill,
    connect,
)
from skillyard.cli.skill_tests import retest
from skillyard.models import PendingVersion

Skills = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SKILL]...", help=f"{SKILL_HELP}. The version is optional if only one qualifies."
    ),
]
Everything = Annotated[bool, typer.Option("--all", help="Every pending version.")]

cli = typer.Typer(help="See the queue, and decide on versions. For reviewers.")


@cli.callback(invoke_without_command=True)
def _queue_by_default(
    context: typer.Context, namespace: InNamespace = None, as_json: Json = False
) -> None:
    if context.invoked_subcommand is None:
        queue(namespace, None, as_json)
    elif namespace or as_json:
        raise typer.BadParameter(f"put options after `{context.invoked_subcommand}`.")


@cli.command()
def queue(namespace: InNamespace = None, limit: Limit = None, as_json: Json = False) -> None:
    """List pending versions, oldest first. This is the default."""
    with connect() as client:
        pending = list(islice(client.list_pending(namespace=namespace), limit))
    if as_json:
        print_json(pending)
        return
    rows = ((v.ref, v.author, v.created_at, _concerns(v), v.description) for v in pending)
    headings = ("version", "author", "published", "concerns", "description")
    print_table(headings, rows, "Nothing waits for review.")


@cli.command()
def approve(
    skills: Skills = None,
    everything: Everything = False,
    namespace: InNamespace = None,
    approve_flagged: ApproveFlagged = False,
    comment: Comment = None,
    as_json: Json = False,
) -> None:
    """Approve pending versions. Naming one overrides its holds; --all leaves risky ones."""
    if not _whole_queue(skills, everything, namespace):
        decide_named("approve", skills, comment, as_json)
        return
    with connect() as client:
        pending = list(client.list_pending(namespace=namespace))
        seen = sorted({hold.code for version in pending for hold in version.holds})
        refs = [version.ref for version in pending]
        states = decide(
            client, "approve", refs, comment, overrides=seen, skip_risky=not approve_flagged
        )
    print_decided([state for state in states if not state.awaits_review], as_json)
    if left := sum(state.awaits_review for state in states):
        warn(
            f"{count(left, 'version')} with blocking findings, wider permissions, an earlier "
            "refusal, an outdated base or unpassed tests stayed pending. "
            "Name those that you approve, or add --approve-flagged."
        )


@cli.command()
def reject(
    skills: Skills = None,
    everything: Everything = False,
    namespace: InNamespace = None,
    comment: Comment = None,
    as_json: Json = False,
) -> None:
    """Reject pending versions."""
    if not _whole_queue(skills, everything, namespace):
        decide_named("reject", skills, comment, as_json)
        return
    with connect() as client:
        # The queue also holds approved versions that need a second look. Those must be named.
        waiting = client.list_pending(namespace=namespace)
        pending = [version.ref for version in waiting if version.status == "pending"]
        print_decided(decide(client, "reject", pending, comment), as_json)


@cli.command()
def yank(skills: Skills = None, comment: Comment = None, as_json: Json = False) -> None:
    """Take approved versions out of search. They can still be pulled by number."""
    decide_named("yank", skills, comment, as_json)


@cli.command()
def quarantine(skills: Skills = None, comment: Comment = None, as_json: Json = False) -> None:
    """Hide versions from everyone but reviewers."""
    decide_named("quarantine", skills, comment, as_json)


@cli.command()
def restore(skills: Skills = None, comment: Comment = None, as_json: Json = False) -> None:
    """Undo a yank or a quarantine."""
    decide_named("restore", skills, comment, as_json)


@cli.command()
def reopen(skills: Skills = None, comment: Comment = None, as_json: Json = False) -> None:
    """Undo a rejection: the version waits for review again."""
    decide_named("reopen", skills, comment, as_json)


@cli.command()
def pin(skill: Skill, as_json: Json = False) -> None:
    """Serve this approved version, whatever is approved later."""
    with connect() as client:
        print_decided([client.pin(skill)], as_json)


@cli.command()
def unpin(skill: Skill, as_json: Json = False) -> None:
    """End the pin, so that newer versions can be served again."""
    ref = SkillRef.parse(skill)
    with connect() as client:
        done = client.unpin(ref)
    if as_json:
        state = {"pinned": False, "served_version": done.served_version}
        print_json({"namespace": ref.namespace, "name": ref.name} | state)
    else:
        served = f"version {done.served_version}" if done.served_version else "no version"
        say(f"{ref.namespace}/{ref.name} is not pinned; {served} is served now")


@cli.command()
def promote(skill: Skill, as_json: Json = False) -> None:
    """Let a candidate take over without its trial, or after it lost."""
    with connect() as client:
        ref = SkillRef.parse(skill)
        if ref.version is None:
            waiting = [version.ref for version in client.list_versions(ref) if version.rollout]
            ref = only_one(waiting, ref, "promote", "a candidate or set aside")
        print_decided([client.promote(ref)], as_json)


cli.command()(alerts)
cli.command()(dismiss)
cli.command()(restart)
cli.command()(retest)
cli.add_typer(added_cases.cli, name="case")


@cli.command()
def purge(
    skill: Skill,
    reason: Annotated[str | None, typer.Option(help="Kept in the audit log.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Erase a version's content for good. For admins."""
    ref = SkillRef.parse(skill)
    number_of(ref)
    if not yes:
        typer.confirm(f"Erase the content of {ref} for good?", abort=True, err=True)
    with connect() as client:
        print_decided([client.purge(ref, reason=reason)], as_json)


def _concerns(version: PendingVersion) -> list[str]:
    rules = sorted({found.rule for found in version.findings if found.blocking})
    routine = ("manual_review", "blocking_finding")
    return rules + [hold.code for hold in version.holds if hold.code not in routine]


def _whole_queue(skills: list[str] | None, everything: bool, namespace: str | None) -> bool:
    if everything == bool(skills):
        raise typer.BadParameter("name the versions, or give --all, but not both.")
    if namespace and not everything:
        raise typer.BadParameter("--namespace goes with --all. Write skills as namespace/name.")
    return everything
