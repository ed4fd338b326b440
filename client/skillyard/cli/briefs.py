from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from skillyard._local.bundles import read_bundle
from skillyard._local.folders import find_skill_md
from skillyard._refs import ref_of
from skillyard.cli.checks import print_checks
from skillyard.cli.curation import Wait, follow
from skillyard.cli.output import count, note, one_line, print_json, print_table, say, warn
from skillyard.cli.shared import InNamespace, Json, Limit, Model, Skill, connect
from skillyard.models import Brief, Draft

cli = typer.Typer(help="See what goes wrong with skills, and revise them.", no_args_is_help=True)


@cli.command("list")
def list_briefs(
    namespace: InNamespace = None,
    drafts: Annotated[
        bool, typer.Option("--drafts", help="Mined skills to write up instead.")
    ] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List the skills that need a revision, and have none under way."""
    with connect() as client:
        briefs = list(islice(client.list_briefs(namespace=namespace, drafts=drafts), limit))
    if as_json:
        print_json(briefs)
        return
    rows = ((brief.ref, brief.complaints, brief.claimed_by) for brief in briefs)
    print_table(
        ("version", "complaints", "claimed by"),
        rows,
        "No draft waits." if drafts else "No skill needs a revision.",
    )


@cli.command()
def show(skill: Skill, as_json: Json = False) -> None:
    """Show what goes wrong with a skill, how often and for whom."""
    with connect() as client:
        _print(client.get_brief(skill), as_json)


@cli.command()
def claim(skill: Skill, as_json: Json = False) -> None:
    """Show the brief, and keep other agents from revising the skill for an hour."""
    with connect() as client:
        client.claim_brief(skill)
        _print(client.get_brief(skill), as_json)


@cli.command()
def release(skill: Skill, as_json: Json = False) -> None:
    """Give up a claim."""
    with connect() as client:
        client.release_brief(skill)
    if as_json:
        print_json({"skill": str(ref_of(skill)), "claimed_by": None})
    else:
        say(f"Nobody claims {ref_of(skill)}")


@cli.command()
def revise(
    version: Annotated[
        str, typer.Argument(metavar="SKILL@VERSION", help="The version that you started from.")
    ],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="As you pulled and edited it.")],
    reasons: Annotated[list[str], typer.Option("--reason", "-m", help="Why. May be repeated.")],
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Answer a brief with your own change. It waits for a reviewer."""
    if not folder.is_dir() or find_skill_md(folder) is None:
        raise typer.BadParameter(f"{folder} is not a folder with a SKILL.md.")
    bundle = read_bundle(folder)
    for warning in bundle.warnings:
        warn(warning.message)
    with connect() as client:
        # A pending draft cannot be pulled, so the folder may lack some of its files. No file is
        # therefore removed from a draft.
        before = [] if client.get_brief(version).draft else client.get_skill(version).files
        unsent = {file.path for file in before} - {file.path for file in bundle.files}
        gone = [path for path in unsent if not (folder / path).is_file()]
        done = client.revise(version, reasons=reasons, files=bundle.files, remove=gone, model=model)
    if as_json:
        print_json(done)
        return
    say(f"Proposed {done.ref} ({done.status})", bold=True)
    print_checks(done, done.warnings, pending=done.status == "pending")


@cli.command()
def refine(
    skill: Skill,
    method: Annotated[
        Literal["fold", "model", "description"],
        typer.Option(help="Fold lessons into the text, ask the model, or reword the description."),
    ] = "fold",
    wait: Wait = True,
    as_json: Json = False,
) -> None:
    """Have the registry propose a revision. For the skill's maintainers and reviewers."""
    with connect() as client:
        follow(client, client.start_refinement(skill, method), wait, as_json)


def _print(brief: Brief, as_json: bool) -> None:
    if as_json:
        print_json(brief)
        return
    say(str(brief.ref), bold=True)
    for problem in brief.problems:
        say(f"{'disputed ' * problem.disputed}{problem.kind}: {one_line(problem.summary)}")
        if problem.reporters:
            who = problem.by_reporter | problem.by_model
            among = ", ".join(f"{one_line(name)} {reports}" for name, reports in who.items())
            say(f"  {count(problem.count, 'report')}, {problem.failures} failed ({among})")
        for example in problem.examples:
            if example.task:
                say(f"  task: {one_line(example.task)}")
    if brief.draft:
        _print_draft(brief.draft)
    elif not brief.problems:
        note("Nothing is known to go wrong with it.")
    if brief.revision:
        note(f"Version {brief.revision} already revises it.")
    if brief.claimed_by:
        note(f"Claimed by {one_line(brief.claimed_by)} until {one_line(brief.claim_expires_at)}.")


def _print_draft(draft: Draft) -> None:
    if draft.description:
        say(f"Description: {one_line(draft.description)}")
    say(draft.body)
    for number, excerpt in enumerate(draft.evidence, 1):
        say(
            f"Evidence {number}" + (f": {one_line(excerpt.task)}" if excerpt.task else ""),
            bold=True,
        )
        for step in excerpt.steps:
            say(f"  {one_line(step)}")
