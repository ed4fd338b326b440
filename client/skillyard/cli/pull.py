from pathlib import Path
from typing import Annotated

import typer

from skillyard._refs import ref_of
from skillyard.cli.output import print_json, say, warn
from skillyard.cli.shared import Episode, ForTask, Json, Skill, WithMemory, connect

_SAID = {
    "installed": "Pulled {ref} to {path}",
    "updated": "Updated {path} to {ref}",
    "unchanged": "{path} is already {ref}",
}


def pull(
    skill: Skill,
    into: Annotated[
        Path, typer.Option("--into", "-o", help="The folder in which to make the skill's folder.")
    ] = Path(),
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite local edits. Added files stay.")
    ] = False,
    memory: WithMemory = True,
    task: ForTask = None,
    episode: Episode = None,
    as_json: Json = False,
) -> None:
    """Download a skill, verify it, and install it as a folder, beside any that it calls."""
    with connect() as client:
        pulled = client.pull(skill, into, force=force, memory=memory, q=task, episode=episode)
    if pulled.status == "yanked":
        warn(f"{pulled.ref} was yanked by a reviewer. Leave out the number to get the served one.")
    elif pulled.status != "approved":
        warn(f"{pulled.ref} is {pulled.status}, not approved.")
    if pulled.name != ref_of(skill).name:
        warn(f"{ref_of(skill)} was merged into {pulled.name}.")
    for call in pulled.left_out:
        warn(f"It calls {call.ref}, which is {call.state} and was not pulled.")
    if as_json:
        print_json(pulled)
    else:
        for one in (pulled, *pulled.callees):
            say(_SAID[one.action].format(ref=one.ref, path=one.path))
        if pulled.memory_path:
            say(f"Lessons that agents reported are in {pulled.memory_path}")
