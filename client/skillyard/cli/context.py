"""Commands for a live episode. Importing this module adds them to `skillyard episode`."""

from typing import Annotated

import typer

from skillyard._files import read_text
from skillyard.cli.episodes import Home, Id, cli
from skillyard.cli.output import count, note, print_json, say, warn
from skillyard.cli.recall import read_action
from skillyard.cli.shared import Json, connect, text_or_stdin

InEpisode = Annotated[
    str,
    typer.Option("--episode", envvar="SKILLYARD_EPISODE", help="The id that `start` printed."),
]
Text = Annotated[str, typer.Argument(metavar="TEXT", help="- reads standard input.")]
Observation = Annotated[
    typer.FileBinaryRead | None,
    typer.Option(metavar="FILE", help="What the agent sees; - reads standard input."),
]


@cli.command()
def step(
    action: Annotated[str, typer.Argument(help="Text, or {name, arguments} as JSON.")],
    episode: InEpisode,
    observation: Observation = None,
    thought: str | None = None,
    result: Annotated[str | None, typer.Option(help="What came of it.")] = None,
    subtask: str | None = None,
    namespace: Home = None,
    as_json: Json = False,
) -> None:
    """Add a step to a live episode."""
    taken = {"action": read_action(action), "observation": _read(observation)}
    taken |= {"thought": thought, "result": result and text_or_stdin(result), "subtask": subtask}
    with connect() as client:
        state = client.append_steps(episode, [taken], namespace=namespace)
    if as_json:
        print_json(state)
    else:
        say(f"Episode {state.id} has {count(state.step_count, 'step')}")


@cli.command()
def message(
    text: Text,
    episode: InEpisode,
    role: Annotated[str, typer.Option(help="user, which starts a turn, or assistant.")] = "user",
    namespace: Home = None,
    as_json: Json = False,
) -> None:
    """Add a message to a live episode's history."""
    said = {"role": role, "content": text_or_stdin(text)}
    with connect() as client:
        state = client.append_history(episode, [said], namespace=namespace)
    if as_json:
        print_json(state)
    else:
        say(f"Episode {episode} has {count(state.message_count, 'message')}")


@cli.command()
def scratchpad(
    episode: InEpisode,
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="- reads standard input.")
    ] = None,
    namespace: Home = None,
    as_json: Json = False,
) -> None:
    """Show an episode's notes, or replace them by TEXT."""
    with connect() as client:
        if text is None:
            pad = client.get_working_memory(episode, namespace=namespace).scratchpad
            print_json(pad) if as_json else say(pad.text)
            return
        state = client.write_scratchpad(episode, text_or_stdin(text), namespace=namespace)
    if as_json:
        print_json(state)
    else:
        say(f"The scratchpad is at revision {state.revision}")


@cli.command()
def context(
    id: Id,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="By default, 2,000.")] = None,
    observation: Observation = None,
    subtask: Annotated[str | None, typer.Option(help="What the agent is at now.")] = None,
    part: Annotated[
        list[str] | None, typer.Option(help="Only this one, such as workflows. Repeat it for more.")
    ] = None,
    namespace: Home = None,
    as_json: Json = False,
) -> None:
    """Print an episode's memory, with workflows, rules and recalled actions, for a prompt."""
    with connect() as client:
        found = client.get_context(
            id,
            namespace=namespace,
            max_tokens=max_tokens,
            observation=_read(observation),
            subtask=subtask,
            parts=part or None,
        )
    for warning in found.warnings:
        warn(warning.message)
    if as_json:
        print_json(found)
    elif found.prompt:
        say(found.prompt)
    else:
        note("Nothing fits.")


@cli.command("hand-over")
def hand_over(
    to: Annotated[str, typer.Argument(metavar="PRINCIPAL")],
    episode: InEpisode,
    namespace: Home = None,
    as_json: Json = False,
) -> None:
    """Pass an episode to another principal, who goes on from `episode context`."""
    with connect() as client:
        state = client.hand_over_episode(episode, to, namespace=namespace)
    if as_json:
        print_json(state)
    else:
        say(f"Episode {state.id} now belongs to {state.owner}")


def _read(file: typer.FileBinaryRead | None) -> str | None:
    return None if file is None else read_text(file.read())
