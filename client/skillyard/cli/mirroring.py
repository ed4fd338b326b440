"""`skillyard import --mirror`: running it, and printing what it did."""

import asyncio
import shlex
from collections import Counter, defaultdict
from pathlib import Path

import typer

import skillyard
from skillyard._local.bundles import some_of
from skillyard._mirroring.checkout import Checkout
from skillyard._mirroring.pipeline import Mirror, MirrorOptions
from skillyard._mirroring.report import Change, MirrorReport
from skillyard.cli.failures import ExitCode
from skillyard.cli.import_summary import listed, print_details, progress_bar
from skillyard.cli.output import count, note, one_line, print_json, print_table, say, warn

_MAX_CHANGES_SHOWN = 50
_MAX_IN_COMMAND = 200
_DONE = {
    "add": "added",
    "update": "updated",
    "rename": "renamed",
    "move": "moved",
    "restore": "restored",
    "adopt": "adopted",
    "retire": "deleted",
}


def run_mirror(
    client: skillyard.AsyncClient,
    checkout: Checkout,
    options: MirrorOptions,
    patch: Path | None,
    as_json: bool,
) -> None:
    report = MirrorReport(checkout.repository, checkout.commit, options.dry_run)

    async def run() -> None:
        async with client:
            await Mirror(client, checkout, options, report).run()

    try:
        with progress_bar(report.sent):
            asyncio.run(run())
    except (KeyboardInterrupt, skillyard.SkillyardError) as error:
        if report.sent.done:
            note(f"Stopped after {count(report.sent.done, 'skill')}. Run it again to go on.")
        if isinstance(error, skillyard.SkillyardError):
            error.detail = checkout.shortened(error.detail)
        raise
    if patch:
        patch.write_bytes(report.patch)
    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json(report.summary())
    else:
        _print_changes(report)
        print_details(report.summary(), options.namespace)
        _print_what_is_left(report, options.namespace)
        _print_left_alone(report, options.namespace)
        _print_revisions(report, patch)
    if report.refusals or report.blocked:
        raise typer.Exit(ExitCode.REFUSED)


def _print_changes(report: MirrorReport) -> None:
    actions = Counter(change.action for change in report.changes)
    counts = {f"to {a}" if report.dry_run else done: actions[a] for a, done in _DONE.items()}
    counts |= {"unchanged": report.unchanged, "refused": len(report.refusals)}
    source = one_line(report.repository) + (f" at {report.commit[:10]}" if report.commit else "")
    verb = "Would mirror" if report.dry_run else "Mirrored"
    say(f"{verb} {count(report.total, 'skill')} from {source}: {listed(counts)}.", bold=True)
    rows = [(c.action, _skill(c), c.status, c.path) for c in report.changes]
    if report.dry_run:
        print_table(("change", "skill", "path"), [(*row[:2], row[3]) for row in rows])
    else:
        print_table(("change", "skill", "now", "path"), rows[:_MAX_CHANGES_SHOWN])
        if len(rows) > _MAX_CHANGES_SHOWN:
            say(f"and {len(rows) - _MAX_CHANGES_SHOWN:,} more; --json lists all")


def _skill(change: Change) -> str:
    name = f"{change.name}@{change.version}" if change.version else change.name
    return f"{change.was} -> {name}" if change.was else name


def _print_what_is_left(report: MirrorReport, namespace: str | None) -> None:
    scope = f" -n {shlex.quote(namespace)}" if namespace else ""
    if report.blocked:
        say(f"\nBlocking findings ({len(report.blocked):,}):", fg="red")
        for finding in report.blocked:
            say("  " + one_line(f"{finding.source}: {finding.detail} [{finding.code}]"))
    if any(change.status == "proposed" for change in report.changes):
        say("\nA deleted skill is served until a reviewer accepts its retirement:")
        say(f"  skillyard curate proposals{scope}")
    if report.pending:
        say(f"\nStill waiting for a reviewer: {count(report.pending, 'unchanged skill')}.")


def _print_left_alone(report: MirrorReport, namespace: str | None) -> None:
    by_source = defaultdict(list)
    for name, repository in report.left_alone.items():
        by_source[repository].append(name)
    if by_source:
        say("\nStill served and left alone, as they are from elsewhere:")
    for repository, names in by_source.items():
        say(f"  {one_line(repository or 'No source')}: {some_of(names)}")
    if 0 < len(sourceless := by_source[None]) <= _MAX_IN_COMMAND:
        say("If an earlier import left those with no source, a reviewer can retire them:")
        refs = (f"{namespace}/{name}" if namespace else name for name in sourceless)
        say(f"  skillyard curate retire {shlex.join(refs)}")


def _print_revisions(report: MirrorReport, patch: Path | None) -> None:
    if not report.revisions:
        return
    say(
        f"\nThe registry has changes that the source lacks ({len(report.revisions):,}):",
        fg="yellow",
    )
    for one in report.revisions:
        conflict = "; its patch leaves a conflict to resolve" if one.patch.has_conflicts else ""
        say(f"  {one.name}@{one.version} ({one.status}){conflict}")
    say("A version that would undo an approved one waits for a reviewer.")
    if patch:
        say(f"To take them, run this in the source's root: git apply {shlex.quote(str(patch))}")
    else:
        say("To take them, save this patch with --patch FILE, and run `git apply FILE`.\n")
        say(report.patch.decode(errors="replace").removesuffix("\n"))
