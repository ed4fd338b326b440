"""Running a skill's evals, and showing what they found."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillyard._evaluating.answers import Answerer
from skillyard._evaluating.coding_agents import ClaudeCode, Codex
from skillyard._evaluating.command import Command
from skillyard._evaluating.driving import Budget, Driver
from skillyard._evaluating.programs import Program
from skillyard._operations.evals import EvalOptions
from skillyard.cli.eval_reports import Progress, print_cases, print_routing, print_run
from skillyard.cli.failures import ExitCode
from skillyard.cli.output import note, print_json, say
from skillyard.cli.shared import SKILL_HELP, Json, Skill, connect, namespace_option
from skillyard.cli.skill_tests import named_or_newest
from skillyard.errors import Forbidden, InvalidInput
from skillyard.models import EvalRunDetail, StartedEval

if TYPE_CHECKING:
    from skillyard import Client

_KNOWN_AGENTS = {agent.name: agent for agent in (ClaudeCode, Codex)}
_PATH_STARTS = (".", "/", "~")

Target = Annotated[
    str, typer.Argument(metavar="PATH_OR_SKILL", help=f"A folder or archive, or {SKILL_HELP}.")
]
AgentOption = Annotated[
    str | None, typer.Option(help="claude-code or codex, with any of its options, or a command.")
]
EndpointOption = Annotated[
    str | None,
    typer.Option(
        envvar="SKILLYARD_CHAT_URL",
        help="An OpenAI-compatible URL. It answers if there is no --agent, and it judges.",
    ),
]
JudgeOption = Annotated[
    str | None, typer.Option(help="claude-code, codex or a command, to grade prose checks.")
]


def evaluate(
    target: Target = ".",
    agent: AgentOption = None,
    endpoint: EndpointOption = None,
    model: Annotated[str | None, typer.Option(help="The agent's, or else the endpoint's.")] = None,
    judge: JudgeOption = None,
    on_registry: Annotated[
        bool, typer.Option("--on-registry", help="Use the registry's own model. For reviewers.")
    ] = False,
    upload: Annotated[
        Path | None, typer.Option(help="Store results of skill-creator or `claude plugin eval`.")
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=20, help="Of each case in each arm.")] = 3,
    jobs: Annotated[int, typer.Option(min=1, max=8, help="Steps to take at a time.")] = 1,
    max_cost: Annotated[float | None, typer.Option(min=0, help="A budget in dollars.")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="A budget in tokens.")] = None,
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds for one step.")] = 600,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start over; do not resume.")] = False,
    namespace: Annotated[str | None, namespace_option("For a folder; otherwise `default`.")] = None,
    as_json: Json = False,
) -> None:
    """Run a skill's cases with it, without it, and with the served version.

    Exits with 1 on a regression, and with 7 if errors or the budget left it without a result.
    """
    if upload:
        if target.startswith(_PATH_STARTS):
            raise typer.BadParameter("--upload takes a published version. Name it as NAME@VERSION.")
        with connect() as client:
            ref = named_or_newest(client, target)
            stored = client.upload_eval_results(ref, upload, agent=agent, model=model)
            _finish(client.get_eval_run(stored.id), as_json)
    if on_registry and (agent or judge):
        raise typer.BadParameter("--on-registry uses the registry's model, with no agent or judge.")
    if max_cost is not None and not (agent or (endpoint and not on_registry)):
        raise typer.BadParameter("the registry's model reports no cost. Use --max-tokens.")
    answerer, grader = _cast(agent, None if on_registry else endpoint, model, judge, timeout)
    options = EvalOptions(
        mode=answerer.mode if answerer else "registry",
        agent=answerer.name if answerer and agent else None,
        # If no model is named, the registry records the model that the first answer reports.
        model=_chat_model(model) if answerer and not agent else model,
        judge=grader.name if grader else None,
        repeats=runs,
        max_tokens=max_tokens,
        fresh=fresh,
    )
    budget = Budget({"--max-cost": max_cost, "--max-tokens": max_tokens})
    with connect() as client:
        started = _start(client, target, namespace, options)
        for each in (answerer, grader):
            if isinstance(each, Program):
                each.skill_name = started.name
        if cause := Driver(client, answerer, grader, budget, jobs, Progress(started)).drive(
            started
        ):
            note(f"Stopped. {cause}", fg="yellow")
        _finish(client.get_eval_run(started.id), as_json)


def show_evals(skill: Skill, as_json: Json = False) -> None:
    """Show a version's routing and the runs of its evals; by default the newest version's."""
    with connect() as client:
        evals = client.get_evals(named_or_newest(client, skill))
    if as_json:
        print_json(evals)
        return
    print_routing(evals.routing)
    for run in evals.runs:
        say()
        print_run(run)


def _chat_model(named: str | None) -> str | None:
    return named or os.environ.get("SKILLYARD_CHAT_MODEL")


def _cast(
    agent: str | None, url: str | None, model: str | None, judge: str | None, timeout: float
) -> tuple[Answerer | None, Answerer | None]:
    """Who answers, and who judges. None leaves that to the registry."""
    # This loads httpx, which `skillyard --help` should not wait for.
    from skillyard._evaluating.endpoint import Endpoint

    chat = Endpoint(url, _chat_model(None if agent else model), timeout) if url else None
    answerer = _program(agent, model, timeout) if agent else chat
    if judge:
        return answerer, _program(judge, None, timeout)
    # Claude Code and Codex run without saved state, so they can judge their own answers. Another
    # command might remember the checks in later attempts, so it judges only if --judge names it.
    return answerer, chat or (answerer if isinstance(answerer, ClaudeCode | Codex) else None)


def _program(written: str, model: str | None, timeout: float) -> Program:
    try:
        name, *options = shlex.split(written)
    except ValueError:
        raise typer.BadParameter("an agent's command is empty, or has an open quote.") from None
    if name in _KNOWN_AGENTS:
        return _KNOWN_AGENTS[name](options, model, timeout)
    return Command([name, *options], timeout)


def _start(
    client: "Client", target: str, namespace: str | None, options: EvalOptions
) -> StartedEval:
    try:
        if os.path.lexists(target) or target.startswith(_PATH_STARTS):
            return client.start_eval_of_path(target, namespace=namespace, **options)
        written = f"{namespace}/{target}" if namespace and "/" not in target else target
        return client.start_eval(named_or_newest(client, written), **options)
    except Forbidden as error:
        if options["mode"] != "registry":
            raise
        raise InvalidInput(
            "no_agent",
            "Say what runs the cases: --agent claude-code, --agent codex, --agent COMMAND or "
            "--endpoint URL. Only a reviewer can use the registry's own model.",
        ) from error


def _finish(run: EvalRunDetail, as_json: bool) -> None:
    if as_json:
        print_json(run)
    else:
        print_cases(run)
        print_run(run)
    if not run.is_complete:
        if run.tool == "skillyard":
            note("Run the same command again to resume it.")
        raise typer.Exit(ExitCode.UNAVAILABLE)
    raise typer.Exit(ExitCode.FAILED if run.passed is False else 0)
