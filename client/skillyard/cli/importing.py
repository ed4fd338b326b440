import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import skillyard
from skillyard._local.folders import has_siblings
from skillyard.cli.failures import ExitCode
from skillyard.cli.import_summary import print_summary, progress_bar
from skillyard.cli.output import count, note, print_json, say, warn
from skillyard.cli.shared import (
    Approve,
    ApproveFlagged,
    Json,
    ToNamespace,
    connect,
    require_reviewer,
)

if TYPE_CHECKING:
    from skillyard._importing.pipeline import Options

# With their growing delays, this many retries outlast a restart of the server.
_RETRIES = 7
_SENT_OF_LOGS = (
    "prompts, commands, file names, exit codes, the ends of errors and counts, but no contents of "
    "files. The registry redacts secrets as they arrive. --dry-run shows all of it."
)


def _of_mirror(flag: str, help: str) -> Any:
    return typer.Option(flag, help=f"With --mirror: {help}")


def import_skills(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...",
            help="A tree of skill folders, or JSON Lines of skills or episodes (plain, .xz or "
            ".gz; - is standard input), or logs of Claude Code or Codex, or a folder of them. "
            "With --mirror: one folder or git URL.",
        ),
    ],
    namespace: ToNamespace = None,
    approve: Approve = False,
    approve_flagged: ApproveFlagged = False,
    jobs: Annotated[int, typer.Option(min=1, max=16, help="Requests in flight at once.")] = 4,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print a mirror's plan, or what logs would send.")
    ] = False,
    mirror: Annotated[
        bool,
        typer.Option("--mirror", help="Follow the source: also rename, retire and restore skills."),
    ] = False,
    ref: Annotated[str | None, _of_mirror("--ref", "a branch, a tag or a commit.")] = None,
    folder: Annotated[str | None, _of_mirror("--path", "only this folder of the source.")] = None,
    source_name: Annotated[
        str | None, _of_mirror("--source-name", "the source's name, if it has moved.")
    ] = None,
    take_over: Annotated[
        bool, _of_mirror("--take-over", "replace skills of the same names from elsewhere.")
    ] = False,
    retire_most: Annotated[
        bool, _of_mirror("--retire-most", "go on even if most of its skills are gone.")
    ] = False,
    patch: Annotated[
        Path | None, _of_mirror("--patch", "save the changes that the source lacks here.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Publish many skills, or record many episodes. If it is interrupted, run it again."""
    # These modules are slow to load, and the other commands do not need them.
    from skillyard._importing.pipeline import Options
    from skillyard._mirroring.addresses import is_url

    options = Options(approve or approve_flagged, approve_flagged, jobs)
    if mirror:
        from skillyard._mirroring.checkout import open_checkout
        from skillyard._mirroring.pipeline import MirrorOptions
        from skillyard.cli.mirroring import run_mirror

        if len(paths) > 1 or not paths[0]:
            raise typer.BadParameter("--mirror takes one source. Run it once for each.")
        _check_access(namespace, approves=options.approve and not dry_run)
        how = MirrorOptions(options, namespace, dry_run, take_over, retire_most)
        with open_checkout(paths[0], ref=ref, path=folder, name=source_name or None) as checkout:
            run_mirror(skillyard.AsyncClient(retries=_RETRIES), checkout, how, patch, as_json)
    elif any((ref, folder, source_name, take_over, retire_most, patch, *map(is_url, paths))):
        raise typer.BadParameter("A git URL, and the options for a mirror, need --mirror.")
    elif dry_run:
        _print_dry_run(paths)
    else:
        _import(paths, namespace, options, as_json)


def _check_access(namespace: str | None, *, approves: bool) -> str:
    """Fails before any file is read. Returns the registry's URL."""
    with connect() as client:
        client.get_namespace(namespace) if namespace else client.whoami()
        if approves:
            require_reviewer(client)
        return client.url


def _import(paths: list[str], namespace: str | None, options: "Options", as_json: bool) -> None:
    import asyncio

    from skillyard._importing.coding_sessions import import_logs
    from skillyard._importing.earlier_names import keep_earlier_names
    from skillyard._importing.journal import open_journal
    from skillyard._importing.logs import separate_logs
    from skillyard._importing.pipeline import Import
    from skillyard._importing.report import Report
    from skillyard._sources.paths import open_sources

    url, report = _check_access(namespace, approves=options.approve), Report()

    async def run() -> None:
        async with skillyard.AsyncClient(retries=_RETRIES) as client:
            if sources.paths:
                await keep_earlier_names(client, sources)
                journal = await open_journal(client, sources)
                await Import(client, sources, options, report).run(journal)
                report.warnings[:0] = sources.warnings
            await import_logs(client, logs, namespace, report)

    try:
        with open_sources(paths, namespace) as given:
            sources, logs = separate_logs(given)
            if logs.logs:
                note(f"Sending {count(len(logs.logs), 'log')} to {url}: {_SENT_OF_LOGS}")
            with progress_bar(report):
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
        print_summary(report.summary(), namespace)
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
            raise typer.BadParameter(
                f"--dry-run is for logs and for --mirror, and {label} gives none."
            )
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
