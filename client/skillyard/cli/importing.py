import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

import skillyard
from skillyard._local.folders import has_siblings
from skillyard.cli.failures import ExitCode
from skillyard.cli.output import count, note, one_line, print_json, print_table, say, warn
from skillyard.cli.shared import (
    Approve,
    ApproveFlagged,
    Json,
    ToNamespace,
    connect,
    require_reviewer,
)

if TYPE_CHECKING:
    from skillyard._importing.report import Report

# With their growing delays, this many retries outlast a restart of the server.
_RETRIES = 7
_MAX_FLAGGED_SHOWN = 10
_SENT_OF_LOGS = (
    "prompts, commands, file names, exit codes, the ends of errors and counts, but no contents of "
    "files. The registry redacts secrets as they arrive. --dry-run shows all of it."
)


def import_skills(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...",
            help="A tree of skill folders, or JSON Lines of skills or episodes (plain, .xz or "
            ".gz; - is standard input), or logs of Claude Code or Codex, or a folder of them.",
        ),
    ],
    namespace: ToNamespace = None,
    approve: Approve = False,
    approve_flagged: ApproveFlagged = False,
    jobs: Annotated[int, typer.Option(min=1, max=16, help="Requests in flight at once.")] = 4,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what logs would send, and send nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Publish many skills, or record many episodes. If it is interrupted, run it again."""
    # These modules are slow to load, and the other commands do not need them.
    import asyncio

    from skillyard._importing.coding_sessions import import_logs
    from skillyard._importing.logs import separate_logs
    from skillyard._importing.pipeline import Import, Options
    from skillyard._importing.report import Report
    from skillyard._sources.paths import open_sources

    if dry_run:
        _print_dry_run(paths)
        return
    options, report = Options(approve or approve_flagged, approve_flagged, jobs), Report()
    with connect() as client:
        client.get_namespace(namespace) if namespace else client.whoami()
        if options.approve:
            require_reviewer(client)

    async def run() -> None:
        async with skillyard.AsyncClient(retries=_RETRIES) as client:
            if sources.paths:
                await Import(client, sources, options, report).run()
            await import_logs(client, logs, namespace, report)

    try:
        with open_sources(paths, namespace) as given:
            sources, logs = separate_logs(given)
            if logs.logs:
                note(f"Sending {count(len(logs.logs), 'log')} to {client.url}: {_SENT_OF_LOGS}")
            with _progress_bar(report):
                asyncio.run(run())
    except (KeyboardInterrupt, skillyard.SkillyardError):
        if report.done:
            note(f"Stopped after {report.done:,} of {report.total:,}. Run it again to go on.")
        raise
    for warning in report.warnings:
        warn(warning)
    for _, path in sources.paths:
        if has_siblings(path):
            warn(f"The files beside {path} were not sent. Import its folder to include them.")
    if as_json:
        print_json(report.summary())
    else:
        _print_summary(report.summary(), namespace)
    if report.refusals:
        raise typer.Exit(ExitCode.REFUSED)


def _print_dry_run(paths: list[str]) -> None:
    """One line of JSON for each episode, which `import` also takes."""
    from skillyard._importing.logs import separate_logs
    from skillyard._sessions.bodies import shared_body
    from skillyard._sources.items import Refusal
    from skillyard._sources.paths import open_sources

    with open_sources(paths, None) as given:
        others, logs = separate_logs(given)
        if others.paths:
            label, _ = others.paths[0]
            raise typer.BadParameter(f"--dry-run is for logs alone, and {label} gives none.")
        refusals = list(logs.refusals)
        for sessions in map(logs.read, logs.logs):
            if isinstance(sessions, Refusal):
                refusals.append(sessions)
                continue
            for session in sessions:
                say(json.dumps({"id": session.id} | shared_body(session)))
    for warning in [*logs.warnings, *(refusal.detail for refusal in refusals)]:
        warn(warning)
    note(f"Read {count(len(logs.logs), 'log')}, and sent nothing. Secrets are not redacted yet.")
    if refusals:
        raise typer.Exit(ExitCode.REFUSED)


@contextmanager
def _progress_bar(report: "Report") -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console, RenderableType

    class Bar(progress.Progress):
        def get_renderable(self) -> RenderableType:
            for task in self.task_ids:
                self.update(task, completed=report.done, total=report.total or None)
            return super().get_renderable()

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    console = Console(stderr=True)
    with Bar("Importing", *columns, console=console, transient=True, refresh_per_second=4) as bar:
        bar.add_task("", total=None)
        yield


def _print_summary(summary: dict[str, Any], namespace: str | None) -> None:
    counts = {
        "new": summary["created"],
        "updated": summary["updated"],
        "unchanged": summary["unchanged"],
        "from an earlier run": summary["resumed"],
        "refused": summary["refused"],
    }
    total, pace = count(summary["total"], "skill"), f"in {summary['seconds']:,.1f} s"
    if not summary["episodes"]["total"]:
        pace += f" ({summary['skills_per_second']:,.1f} a second)"
    elif summary["statuses"]:
        total = count(summary["total"], "item")
    else:
        total = count(summary["total"], "episode")
        counts = {label.replace("unchanged", "known"): number for label, number in counts.items()}
    say(f"Read {total} {pace}: {_listed(counts) or 'nothing to send'}.", bold=True)
    if summary["statuses"]:
        say(f"Now {_listed(summary['statuses'])}.")
    if widened := summary["approved_with_wider_permissions"]:
        say(f"Approved with wider permissions: {len(widened):,}. --json names them.")
    if summary["repairs"]:
        say()
        print_table(("warning", "skills"), summary["repairs"].items())
    if flagged := summary["flagged"]:
        say(f"\nFlagged, and so pending ({len(flagged):,}):")
        for version in flagged[:_MAX_FLAGGED_SHOWN]:
            say(f"  {version['skill']}: {one_line(version['rules'])}")
        if len(flagged) > _MAX_FLAGGED_SHOWN:
            say(f"  and {len(flagged) - _MAX_FLAGGED_SHOWN:,} more")
    if unserved := summary["not_served"]:
        say(f"\nNot served, even if approved ({len(unserved):,}):", fg="yellow")
        for version in unserved:
            say(f"  {version['skill']}: {one_line(version['reason'])}")
    if summary["refusals"]:
        say(f"\nRefused ({summary['refused']:,}):", fg="red")
        for refusal in summary["refusals"]:
            say("  " + one_line("{source}: {detail} [{code}]".format_map(refusal)))
    if summary["statuses"].get("pending"):
        scope = f" -n {shlex.quote(namespace)}" if namespace else ""
        override = " --approve-flagged" if flagged else ""
        say("\nSearch finds only approved versions. A reviewer can list, then approve, the rest:")
        say(f"  skillyard review queue{scope}\n  skillyard review approve --all{scope}{override}")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {label}" for label, number in counts.items() if number)
