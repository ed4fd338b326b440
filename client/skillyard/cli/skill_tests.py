"""A skill's own tests: before publishing, and after."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillyard._refs import SkillRef
from skillyard.cli.checks import print_findings
from skillyard.cli.failures import ExitCode
from skillyard.cli.output import count, one_line, print_json, say
from skillyard.cli.shared import Json, Skill, connect, namespace_option
from skillyard.models import TestsReport

if TYPE_CHECKING:
    from skillyard import Client

_HEADLINES = {
    "none": "No tests. Put functions named test_* in tests/test_*.py.",
    "queued": "The tests still wait for a worker.",
    "passed": "The tests passed.",
    "failed": "The tests failed.",
    "not_run": "The tests were not run.",
}


def test(
    path: Annotated[
        Path, typer.Argument(metavar="[PATH]", help="A skill's folder, a zip or a tar.gz.")
    ] = Path(),
    namespace: Annotated[
        str | None, namespace_option("One that you may publish to; otherwise `default`.")
    ] = None,
    wait: Annotated[float, typer.Option(min=0, help="Give up after this many seconds.")] = 300,
    as_json: Json = False,
) -> None:
    """Run a local skill's tests in the registry's sandbox, without publishing it."""
    with connect() as client:
        run = client.run_tests(path, namespace=namespace, wait=wait)
    if as_json:
        print_json(run)
    else:
        _print_report(run)
        if run.eval_cases:
            say(f"Its evals have {count(run.eval_cases, 'case')}. `skillyard eval` runs them.")
        print_findings(run.findings)
    if run.state in ("queued", "not_run"):
        raise typer.Exit(ExitCode.UNAVAILABLE)
    if run.state != "passed" or any(finding.blocking for finding in run.findings):
        raise typer.Exit(ExitCode.FAILED)


def test_log(skill: Skill, as_json: Json = False) -> None:
    """Show the result and log of a version's tests; by default the newest version's."""
    with connect() as client:
        report = client.get_tests(named_or_newest(client, skill))
    if as_json:
        print_json(report)
    else:
        _print_report(report)


def retest(skill: Skill, as_json: Json = False) -> None:
    """Run a version's tests again; by default the newest version's."""
    with connect() as client:
        ref = named_or_newest(client, skill)
        report = client.rerun_tests(ref)
    if as_json:
        print_json(report)
    else:
        say(f"Queued. For the result: skillyard test-log {ref}")


def named_or_newest(client: "Client", skill: str) -> SkillRef:
    ref = SkillRef.parse(skill)
    if ref.version is not None:
        return ref
    return max(client.list_versions(ref), key=lambda version: version.version).ref


def _print_report(report: TestsReport) -> None:
    if report.log:
        say(report.log.rstrip() + "\n")
    say(_HEADLINES.get(report.state, report.state), bold=True)
    if report.reason:
        say(f"  {one_line(report.reason)}")
