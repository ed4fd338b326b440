"""Arguments and options that several commands take."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

import skillyard

if TYPE_CHECKING:
    from skillyard import Client

EPISODE_VARIABLE = "SKILLYARD_EPISODE"
SKILL_HELP = "[namespace/]name[@version]"


def namespace_option(help_text: str) -> Any:
    return typer.Option("--namespace", "-n", help=help_text, callback=_not_empty)


def _not_empty(namespace: str | None) -> str | None:
    # An unset shell variable must not stand for `default`, or for every namespace.
    if namespace is not None and not namespace.strip():
        raise typer.BadParameter("it is empty. Name a namespace, or leave the option out.")
    return namespace


Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Skill = Annotated[str, typer.Argument(metavar="SKILL", help=SKILL_HELP)]
InNamespace = Annotated[str | None, namespace_option("Only this one; otherwise all you may read.")]
ToNamespace = Annotated[str | None, namespace_option("Where to publish; otherwise `default`.")]
Kind = Annotated[str | None, typer.Option(help="text, workflow, code or rule.")]
Granularity = Annotated[str | None, typer.Option(help="subtask or task.")]
Limit = Annotated[int | None, typer.Option("--limit", min=1, help="At most this many.")]
Model = Annotated[
    str | None, typer.Option("--model", envvar="SKILLYARD_MODEL", help="The agent's model.")
]
Episode = Annotated[
    str | None,
    typer.Option("--episode", envvar=EPISODE_VARIABLE, help="The id that `episode start` printed."),
]
ForTask = Annotated[str | None, typer.Option("--task", help="Choose the lessons for this task.")]
WithMemory = Annotated[
    bool, typer.Option("--memory/--no-memory", help="Put agents' lessons beside SKILL.md.")
]
InProject = Annotated[
    bool, typer.Option("--project", help="For the project in this folder, not for all of yours.")
]
MinUtility = Annotated[
    float | None, typer.Option(help="Leave out skills that score less, from 0 to 1.")
]
TaskWords = Annotated[
    list[str],
    typer.Argument(metavar="TASK...", help="The task in your words; - reads standard input."),
]
Label = Annotated[str | None, typer.Option(help="What it is for, to tell it from others.")]
Comment = Annotated[str | None, typer.Option("--comment", "-m", help="Kept with the decision.")]
Approve = Annotated[
    bool,
    typer.Option(
        "--approve",
        help="Also approve, unless a finding blocks or it adds hooks or servers. For reviewers.",
    ),
]
ApproveFlagged = Annotated[
    bool,
    typer.Option("--approve-flagged", help="Approve despite risky holds, on the record."),
]


def connect(url: str | None = None, token: str | None = None) -> "Client":
    return skillyard.Client(url, token)


def text_or_stdin(text: str) -> str:
    if text != "-":
        return text
    from skillyard._files import read_text  # It is slow to load, and seldom needed.

    return read_text(sys.stdin.buffer.read())


def require_reviewer(client: "Client") -> None:
    """Call this before publishing, so that `--approve` cannot publish and then be refused."""
    role = client.whoami().role
    if role in ("reader", "agent"):
        raise skillyard.Forbidden(
            "role_required",
            f"Approving needs the reviewer role, and your token has {role}. "
            "Nothing was published. Leave out --approve, or use a reviewer's token.",
        )
