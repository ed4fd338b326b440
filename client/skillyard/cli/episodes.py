import json
import uuid
from collections.abc import Sequence
from itertools import islice
from typing import Annotated

import typer

from skillyard.cli.output import one_line, print_fields, print_json, print_table, say
from skillyard.cli.shared import (
    InNamespace,
    Json,
    Limit,
    Model,
    TaskWords,
    connect,
    namespace_option,
    text_or_stdin,
)
from skillyard.models import Episode, EpisodeState, EpisodeSummary, Step, ToolCall

Id = Annotated[str, typer.Argument(metavar="ID", envvar="SKILLYARD_EPISODE")]
Home = Annotated[str | None, namespace_option("The episode's; otherwise `default`.")]

_MAX_SHOWN = 300

cli = typer.Typer(help="Start, finish and look at attempts at a task.", no_args_is_help=True)


@cli.command()
def start(
    task: TaskWords,
    namespace: Home = None,
    model: Model = None,
    id: Annotated[str | None, typer.Option(help="Otherwise a new UUID.")] = None,
    as_json: Json = False,
) -> None:
    """Start an episode and print its id, for --episode or SKILLYARD_EPISODE."""
    with connect() as client:
        episode = client.record_episode(
            str(uuid.uuid4()) if id is None else id,
            namespace=namespace,
            task=text_or_stdin(" ".join(task)),
            model=model,
        )
    if as_json:
        print_json(episode)
    else:
        say(episode.id)


@cli.command()
def finish(
    id: Id,
    success: Annotated[bool, typer.Option("--success", help="The task was done.")] = False,
    failure: Annotated[bool, typer.Option("--failure", help="It was not.")] = False,
    score: Annotated[float | None, typer.Option(help="How well it went, from 0 to 1.")] = None,
    namespace: Home = None,
    as_json: Json = False,
) -> None:
    """Say how an episode ended. In trials, silence counts as failure."""
    if success == failure:
        raise typer.BadParameter("give either --success or --failure.")
    with connect() as client:
        # Recording creates an episode that is missing, so read it first to catch a mistyped id.
        client.get_episode(id, namespace=namespace)
        episode = client.record_episode(id, namespace=namespace, success=success, score=score)
    if as_json:
        print_json(episode)
    else:
        say(f"Episode {episode.id} ended in {_outcome(episode)}")


@cli.command("list")
def list_episodes(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Words of the task, or the start of an id."),
    ] = None,
    namespace: InNamespace = None,
    success: Annotated[
        bool | None, typer.Option("--success/--failure", help="Only those that ended so.")
    ] = None,
    model: str | None = None,
    agent: Annotated[str | None, typer.Option(help="Such as claude-code.")] = None,
    owner: Annotated[str | None, typer.Option(help="The principal that ran it.")] = None,
    project: str | None = None,
    with_steps: Annotated[
        bool, typer.Option("--with-steps", help="Leave out those that hold only counts.")
    ] = False,
    silent: Annotated[
        bool, typer.Option("--silent", help="Only those whose silence counts as failure.")
    ] = False,
    limit: Limit = 50,
    as_json: Json = False,
) -> None:
    """List episodes, newest first. Agents see their own, and reviewers all."""
    with connect() as client:
        found = client.list_episodes(
            namespace=namespace,
            success=success,
            model=model,
            agent=agent,
            project=project,
            has_steps=with_steps or None,
            silent=silent or None,
            q=" ".join(words or ()) or None,
            owner=owner,
        )
        episodes = list(islice(found, limit))
    if as_json:
        print_json(episodes)
        return
    rows = (
        (e.namespace, e.id, e.started_at or e.created_at, e.owner, _outcome(e), _subject(e))
        for e in episodes
    )
    print_table(("namespace", "id", "started", "owner", "outcome", "task"), rows, "No episodes.")


@cli.command()
def show(id: Id, namespace: Home = None, as_json: Json = False) -> None:
    """Show an episode and its steps. Only --json gives long texts whole."""
    with connect() as client:
        episode = client.get_episode(id, namespace=namespace)
    if as_json:
        print_json(episode)
        return
    print_fields(
        {
            "Task": episode.task,
            "Owner": episode.owner,
            "Agent": episode.agent,
            "Model": episode.model,
            "Project": episode.project,
            "Started": episode.started_at or episode.created_at,
            "Outcome": _outcome(episode),
            **_totals(episode),
            **_skills(episode),
        }
    )
    _print_steps(episode.steps)


@cli.command()
def delete(
    id: Annotated[str, typer.Argument(metavar="ID")], namespace: Home = None, as_json: Json = False
) -> None:
    """Delete an episode. For its owner and reviewers."""
    with connect() as client:
        client.delete_episode(id, namespace=namespace)
    if as_json:
        print_json({"id": id, "deleted": True})
    else:
        say(f"Deleted episode {id}")


def _subject(episode: EpisodeSummary) -> str:
    return episode.task or f"({' in '.join(filter(None, [episode.agent, episode.project]))})"


def _print_steps(steps: Sequence[Step]) -> None:
    for number, step in enumerate(steps, 1):
        if number == 1 or step.subtask != steps[number - 2].subtask:
            say()
            if step.subtask:
                say(f"Sub-task {one_line(step.subtask)}", bold=True)
        if step.observation:
            say(f"      > {_start_of(step.observation)}")
        say(f"{number:>4}. {one_line(_action(step.action))}")
        if step.result:
            say(f"      = {_start_of(step.result)}")


def _action(action: ToolCall | str) -> str:
    if isinstance(action, str):
        return action
    given = (f"{name}={json.dumps(v, ensure_ascii=False)}" for name, v in action.arguments.items())
    return " ".join([action.name, *given])


def _start_of(text: object) -> str:
    line = one_line(text)
    return line if len(line) <= _MAX_SHOWN else f"{line[:_MAX_SHOWN]}…"


def _outcome(episode: EpisodeState) -> str:
    facts = [] if episode.success is None else ["success" if episode.success else "failure"]
    if episode.score is not None:
        facts.append(f"score {episode.score:g}")
    if isinstance(episode, EpisodeSummary) and episode.silent:
        facts.append(f"{'late' if facts else 'silent'}: counted as failed")
    return ", ".join(facts) or ("open" if episode.expects_outcome else "none")


def _totals(episode: EpisodeState) -> dict[str, object]:
    signs = [name if v is True else f"{name} {v}" for name, v in episode.signs or () if v]
    tokens = episode.tokens.model_dump(exclude_none=True) if episode.tokens else {}
    cost, seconds = episode.cost_usd, episode.duration_seconds
    return {
        "Signs": signs or None,
        "Tokens": [f"{n:,} {name.replace('_', ' ')}" for name, n in tokens.items()] or None,
        "Cost": None if cost is None else f"${cost:,.4f}",
        "Duration": None if seconds is None else f"{seconds:,.1f} s",
        "Tool calls": episode.tool_calls,
    }


def _skills(episode: Episode) -> dict[str, object]:
    return {
        contact.capitalize(): [
            f"{skill.namespace}/{skill.name}" for skill in episode.skills if getattr(skill, contact)
        ]
        or None
        for contact in ("offered", "withheld", "used", "reported")
    }
