"""`skillyard search`. Scripts run it before every task, and loading the full client would double
its time. So it first tries one plain request, and leaves retries and errors to the full client."""

import json
import shutil
import textwrap
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated, Any

import typer

from skillyard._local.login import resolve_login
from skillyard._quick_http import request
from skillyard._refs import SkillRef
from skillyard.cli.output import note, one_line, print_json, say, warn
from skillyard.cli.shared import (
    Episode,
    Granularity,
    InNamespace,
    Json,
    Kind,
    Limit,
    MinUtility,
    TaskWords,
    connect,
    text_or_stdin,
)

_DESCRIPTION_LINES = 3
_MAX_WIDTH = 100
_QUICK_SECONDS = 5.0


def search(
    task: TaskWords,
    namespace: InNamespace = None,
    limit: Limit = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="From 0 to 1; 0 turns the cut-off off.")
    ] = None,
    subtask: Annotated[
        list[str] | None, typer.Option(help="A step that gets skills of its own. Repeatable.")
    ] = None,
    kind: Kind = None,
    granularity: Granularity = None,
    max_tokens: Annotated[
        int | None, typer.Option(help="Print the skills as text for a prompt, within this budget.")
    ] = None,
    min_utility: MinUtility = None,
    episode: Episode = None,
    project: Annotated[
        str | None, typer.Option(help="Leave out the skills that were induced in other projects.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Say why each ranks so.")] = False,
    as_json: Json = False,
) -> None:
    """Find the skills that fit a task."""
    options = {
        "q": text_or_stdin(" ".join(task)),
        "namespace": namespace,
        "limit": limit,
        "min_confidence": min_confidence,
        "subtasks": subtask or None,
        "kind": kind,
        "granularity": granularity,
        "max_tokens": max_tokens,
        "min_utility": min_utility,
        "episode": episode,
        "project": project,
        "explain": explain,
    }
    reply = _search(options)
    for warning in reply.get("warnings", []):
        warn(warning["message"])
    if as_json:
        print_json(reply)
    elif not reply["results"]:
        remedy = "" if min_confidence == 0 else " --min-confidence 0 shows the nearest."
        note(f"No approved skill fits.{remedy}")
    elif reply.get("prompt") is not None:
        say(reply["prompt"])
    else:
        for result in reply["results"]:
            _print_result(result, subtask or [])


def _search(options: dict[str, Any]) -> dict[str, Any]:
    url, token = resolve_login(None, None)
    content = json.dumps({key: value for key, value in options.items() if value is not None})
    with suppress(OSError, TypeError, ValueError):
        status, body = request(f"{url}/v1/search", token, content.encode(), timeout=_QUICK_SECONDS)
        if status == HTTPStatus.OK and "results" in (reply := json.loads(body)):
            return dict(reply)
    with connect() as client:
        return client.search(**options).model_dump()


def _print_result(result: dict[str, Any], subtasks: list[str]) -> None:
    ref = SkillRef(result["namespace"], result["name"], result["version"])
    tried = f", in trials: {result['evidence']}" if result["evidence"] in ("helps", "hurts") else ""
    say(f"{ref}  (confidence {result['confidence']:.2f}{tried})", bold=True)
    width = max(20, min(shutil.get_terminal_size().columns, _MAX_WIDTH) - 2)
    lines = textwrap.wrap(
        one_line(result["description"]), width, max_lines=_DESCRIPTION_LINES, placeholder=" …"
    )
    lines += [f"For: {one_line(subtasks[at])}" for at in result["subtasks"]]
    lines += [f"Warning: {one_line(warning['message'])}" for warning in result["warnings"]]
    if result["copies"]:
        lines.append(f"Near-copies: {one_line(result['copies'])}")
    if why := result["explanation"]:
        parts = " + ".join(f"{signal} {share:.2f}" for signal, share in why["parts"].items())
        lines.append(f"Score {result['score']:.2f} = {parts}")
        lines.append(f"Words: {one_line([*why['terms'], *why['phrases']])}")
    for line in lines:
        say(f"  {line}")
