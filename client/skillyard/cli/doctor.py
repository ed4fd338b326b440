from collections.abc import Sequence
from typing import Annotated

import typer

from skillyard._sources.task_lists import read_tasks
from skillyard.cli.output import count, note, one_line, print_json, print_table, say, warn
from skillyard.cli.shared import Json, connect
from skillyard.cli.tasks import TASK_FILE_HELP, OfNamespace
from skillyard.models import Coverage, MemoryFit, ScoredSkill, UtilityPreview, UtilityReport

_BAR_WIDTH = 40
_FEW_TASKS = 200


def doctor(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Skills on disk, instead of the served ones."),
    ] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help=f"With PATH, instead of the namespace's. {TASK_FILE_HELP}"
        ),
    ] = None,
    namespace: OfNamespace = None,
    limit: Annotated[int, typer.Option(min=0, max=1000, help="The length of each list.")] = 10,
    as_json: Json = False,
) -> None:
    """Report how well skills fit the tasks. It publishes and stores nothing."""
    if tasks and not paths:
        raise typer.BadParameter("--tasks goes with a PATH. `skillyard tasks add` stores tasks.")
    report: UtilityReport
    with connect() as client:
        if paths:
            texts = read_tasks(tasks) if tasks else None
            report = client.preview_utility(paths, texts, namespace=namespace, limit=limit)
        else:
            report = client.get_utility_report(namespace=namespace, limit=limit)
    for file in report.unreadable if isinstance(report, UtilityPreview) else ():
        warn(f"{file.path} is left out: {file.message}")
    if as_json:
        print_json(report)
    else:
        _print_report(report)


def _print_report(report: UtilityReport) -> None:
    subject = f"{count(report.skills, 'skill')} against {count(report.task_count, 'task')}"
    say(f"{subject} ({report.model})", bold=True)
    if report.task_count < report.min_tasks:
        note(f"Scoring needs {report.min_tasks} tasks. `skillyard tasks add` stores more.")
    elif report.coverage is None or report.verdicts.get("unknown"):
        note("Scoring is under way. Ask again shortly.")
    elif report.task_count < _FEW_TASKS:
        note("With so few tasks, a good skill is off-topic if its kind of task has not come up.")
    if report.median_utility is not None:
        _print_scores(report)
    _print_skills("Too specific", report.too_specific, report.verdicts["too_specific"])
    _print_skills("Off-topic", report.off_topic, report.verdicts["off_topic"])
    if report.coverage:
        _print_coverage(report.coverage, report.task_count)
    if report.memory_fit and report.memory_fit.episodes:
        _print_memory_fit(report.memory_fit)


def _print_scores(report: UtilityReport) -> None:
    say(", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in report.verdicts.items() if n))
    _heading(f"Utility: median {report.median_utility:.2f} (off-topic skills score high too)")
    most = max(row.skills for row in report.distribution)
    for row in report.distribution:
        bar = "#" * -(-row.skills * _BAR_WIDTH // most)
        say(f"{row.low:.1f}-{row.high:.1f} {row.skills:>7,}  {bar}".rstrip())
    for heading, groups in (("kind", report.by_kind), ("granularity", report.by_granularity)):
        say()
        rows = (
            (name, f"{one.skills:,}", *_figures(one.median_utility, one.median_reach))
            for name, one in groups.items()
        )
        print_table((heading, "skills", "median utility", "median reach"), rows)


def _print_skills(heading: str, skills: Sequence[ScoredSkill], total: int) -> None:
    if skills:
        _heading(heading + (f": {len(skills):,} of {total:,}" if len(skills) < total else ""))
        rows = ((s.name, *_figures(s.utility, s.reach), s.description) for s in skills)
        print_table(("skill", "utility", "reach", "description"), rows)


def _print_coverage(coverage: Coverage, task_count: int) -> None:
    sampled = " sampled" if coverage.examined < task_count else ""
    _heading(f"No skill covers {coverage.uncovered:,} of {coverage.examined:,}{sampled} tasks")
    if any(group.examples for group in coverage.groups):
        rows = (
            ("" if at else f"{group.tasks:,}", one_line(example))
            for group in coverage.groups
            for at, example in enumerate(group.examples)
        )
        print_table(("tasks", "such as"), rows)
    elif coverage.groups:
        note("A reviewer's token also shows which.")


def _print_memory_fit(fit: MemoryFit) -> None:
    _heading(f"Memory that suits the episodes: {fit.suits or 'not known'}")
    say(fit.reason)
    rows = (
        (varies, f"{steps:.0%}", kind, f"{fit.shares[kind]:.0%}")
        for varies, steps, kind in (
            ("arguments", fit.arguments, "workflows"),
            ("cause and effect", fit.cause_and_effect, "rules"),
            ("interface state", fit.interface_state, "recall"),
        )
    )
    print_table(("what varies", "steps", "served by", "budget"), rows)


def _heading(text: str) -> None:
    say()
    say(text, bold=True)


def _figures(utility: float | None, reach: float | None) -> tuple[str, str]:
    return ("-", "-") if utility is None else (f"{utility:.2f}", f"{reach:.1%}")
