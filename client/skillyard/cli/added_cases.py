"""The cases that reviewers make from failed episodes."""

from typing import Annotated

import typer

from skillyard.cli.output import print_json, print_table, say
from skillyard.cli.shared import Json, Skill, connect

cli = typer.Typer(help="Eval cases from failed episodes. For reviewers.", no_args_is_help=True)


@cli.command()
def add(
    skill: Skill,
    episode: Annotated[str, typer.Argument(metavar="EPISODE", help="In the skill's namespace.")],
    check: Annotated[list[str], typer.Option(help="What a good answer does. Repeat it for more.")],
    prompt: Annotated[str | None, typer.Option(help="Otherwise the episode's task.")] = None,
    as_json: Json = False,
) -> None:
    """Make a case that only reviewers see and run. It is deleted with its episode."""
    with connect() as client:
        added = client.add_case(skill, episode, check, prompt=prompt)
    if as_json:
        print_json(added)
    else:
        say(f"Added case {added.id}. Reviewers' runs of `skillyard eval` now include it.")


@cli.command("list")
def list_cases(skill: Skill, as_json: Json = False) -> None:
    """List a skill's added cases."""
    with connect() as client:
        cases = list(client.list_added_cases(skill))
    if as_json:
        print_json(cases)
    else:
        rows = ((case.id, case.episode, case.added_by, case.prompt) for case in cases)
        print_table(("id", "episode", "added by", "prompt"), rows, "It has no added cases.")


@cli.command()
def remove(
    skill: Skill, id: Annotated[int, typer.Argument(metavar="ID")], as_json: Json = False
) -> None:
    """Remove an added case, and its outputs."""
    with connect() as client:
        client.remove_case(skill, id)
    if as_json:
        print_json({"id": id, "deleted": True})
    else:
        say(f"Removed case {id}.")
