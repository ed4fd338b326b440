"""What the registry noticed about a version, as `publish` and `show` print it."""

from collections.abc import Sequence

from skillyard.cli.output import one_line, say
from skillyard.models import Checked, Finding, Message, Rejection, Scored

_NOT_REPAIRS = (
    "whole_task",
    "instance_values",
    "callee_",
    "merged",
    "retired",
    "rename",
    "will_not_be_served",
    "link_",
    "left_out",
    "skills_",
    "agent_",
)


def utility_of(version: Scored) -> str | None:
    """The score with its verdict. An off-topic skill scores high, so the score alone misleads."""
    if version.utility is None:
        return None
    verdict = {"off_topic": "off-topic", "too_specific": "too specific"}
    return f"{version.utility:.2f} {verdict.get(version.utility_verdict, version.utility_verdict)}"


def print_findings(findings: Sequence[Finding]) -> None:
    for found in findings:
        label, colour = ("blocking", "red") if found.blocking else ("finding", "yellow")
        what = one_line(f"{found.file}:{found.line}: {found.message} [{found.rule}]")
        say(f"  {label}: {what}", fg=colour)
        if found.excerpt:
            say(f"    {one_line(found.excerpt)}")


def print_checks(version: Checked, repairs: Sequence[Message], *, pending: bool) -> None:
    for repair in repairs:
        label = "warning" if repair.code.startswith(_NOT_REPAIRS) else "repair"
        say(f"  {label}: {one_line(repair.message)} [{repair.code}]")
    print_findings(version.findings)
    for reason in version.origin.reasons if version.origin else ():
        say(f"  reason: {one_line(reason)}")
    for other in version.similar:
        say(f"  similar: {other.ref} ({other.similarity:.2f})")
    for hold in version.holds if pending else ():
        say(f"  waits: {one_line(hold.message)}")


def print_rejection(rejection: Rejection) -> None:
    who = f"version {rejection.version}, by {rejection.reviewer or 'the registry'}"
    say(f"  rejected: {one_line(who)}: {one_line(rejection.comment or 'no reason was given')}")
