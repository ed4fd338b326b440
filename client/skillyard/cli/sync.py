"""Whole folders of skills: sync and export."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from skillyard._agents import AGENTS, expand_home, skills_folder
from skillyard._local.install import anchored
from skillyard._refs import DEFAULT_NAMESPACE, SkillRef
from skillyard._syncing import run
from skillyard._syncing.plan import Step
from skillyard.cli.failures import ExitCode, as_error, exit_code
from skillyard.cli.output import one_line, print_json, say, warn
from skillyard.cli.shared import InProject, Json, connect, namespace_option

Force = Annotated[
    bool, typer.Option("--force", help="Discard edits to the skills' own files. Added files stay.")
]


def sync(
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help=f"{', '.join(AGENTS)}, or a folder's path.")
    ],
    skills: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SKILL]...", help="Follow these too. @version holds one there."),
    ] = None,
    namespaces: Annotated[
        list[str] | None,
        typer.Option("--namespace", "-n", help="Follow all that this namespace serves too."),
    ] = None,
    remove: Annotated[
        list[str] | None,
        typer.Option(metavar="SKILL", help="Stop following a skill, or 'NAMESPACE/*'."),
    ] = None,
    project: InProject = False,
    locked: Annotated[
        bool, typer.Option("--locked", help="Install the lock's versions, and no newer ones.")
    ] = False,
    memory: Annotated[
        bool | None,
        typer.Option("--memory/--no-memory", help="Put agents' lessons beside SKILL.md."),
    ] = None,
    force: Force = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    switch_registry: Annotated[
        bool, typer.Option("--switch-registry", help="Follow this registry instead of the lock's.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Keep an agent's skills folder in step with the registry. Local edits are left alone."""
    add = [SkillRef.parse(one) for one in (*(skills or ()), *(f"{n}/*" for n in namespaces or ()))]
    drop = [SkillRef.parse(one) for one in remove or ()]
    if locked and (add or drop or switch_registry or memory is not None):
        raise typer.BadParameter("--locked leaves the lock as it is, so it cannot take a change.")
    folder = anchored(_folder(target, project))
    options = run.Options(add, drop, memory, locked, force, dry_run, switch_registry)
    with connect() as client:
        _report(run.sync(client, folder, options), folder, as_json, dry_run=dry_run)


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It gets a folder for each skill.")],
    namespace: Annotated[str, namespace_option("Which one.")] = DEFAULT_NAMESPACE,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a namespace's served skills as plain folders, which `import` reads back."""
    folder = anchored(expand_home(str(folder)))
    with connect() as client:
        _report(run.export(client, folder, namespace, force=force), folder, as_json, brief=True)


def _folder(target: str, project: bool) -> Path:
    if target in AGENTS:
        return skills_folder(target, project=project)
    if project:
        raise typer.BadParameter(f"--project goes with an agent: {', '.join(AGENTS)}.")
    folder = expand_home(target)
    # A bare word is more likely a mistyped agent, or a skill, than a folder to create.
    if not target or not ({"/", os.sep} & set(target) or folder.is_dir()):
        raise typer.BadParameter(
            f"{target!r} is not one of {', '.join(AGENTS)}. For a new folder, write ./{target}"
        )
    return folder


def _report(
    outcome: run.Outcome, folder: Path, as_json: bool, *, dry_run: bool = False, brief: bool = False
) -> None:
    rows = [_row(step) for step in outcome.steps]
    counts = Counter(step.action for step in outcome.steps)
    for warning in outcome.warnings:
        warn(warning)
    if as_json:
        summary = {"path": folder, "dry_run": dry_run, "counts": counts}
        print_json(summary | {"skills": rows, "warnings": outcome.warnings})
    else:
        for step, row in zip(outcome.steps, rows, strict=True):
            if step.action != "unchanged" and (row["detail"] or not brief):
                detail = f": {one_line(row['detail'])}" if row["detail"] else ""
                say(f"{step.action:<9}  {one_line(step.skill.ref)}{detail}")
        totals = ", ".join(f"{number:,} {action}" for action, number in counts.items())
        say(f"{folder}: {totals or 'no skills'}{' (a dry run)' * dry_run}.", bold=True)
    for step in outcome.steps:
        if step.error:
            raise typer.Exit(exit_code(step.error))
    if any(step.out_of_step for step in outcome.steps):
        raise typer.Exit(ExitCode.CONFLICT)


def _row(step: Step) -> dict[str, Any]:
    detail = as_error(step.error).detail if step.error else step.detail
    return step.skill.model_dump() | {"action": step.action, "detail": detail}
