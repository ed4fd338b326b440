"""What an import and a mirror both print."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from skillyard.cli.output import count, one_line, print_table, say

if TYPE_CHECKING:
    from skillyard._importing.report import Report

_MAX_FLAGGED_SHOWN = 10


@contextmanager
def progress_bar(report: "Report") -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console, RenderableType

    class Bar(progress.Progress):
        def get_renderable(self) -> RenderableType:
            for task in self.task_ids:
                self.update(task, completed=report.done, total=report.total or None)
            return super().get_renderable()

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    console = Console(stderr=True)
    with Bar("Importing", *columns, console=console, transient=True, refresh_per_second=4) as bar:
        bar.add_task("", total=None)
        yield


def print_summary(summary: dict[str, Any], namespace: str | None) -> None:
    counts = {
        "new": summary["created"],
        "updated": summary["updated"],
        "unchanged": summary["unchanged"],
        "from an earlier run": summary["resumed"],
        "refused": summary["refused"],
    }
    total, pace = count(summary["total"], "skill"), f"in {summary['seconds']:,.1f} s"
    if not summary["episodes"]["total"]:
        pace += f" ({summary['skills_per_second']:,.1f} a second)"
    elif summary["statuses"]:
        total = count(summary["total"], "item")
    else:
        total = count(summary["total"], "episode")
        counts = {label.replace("unchanged", "known"): number for label, number in counts.items()}
    say(f"Read {total} {pace}: {listed(counts) or 'nothing to send'}.", bold=True)
    if summary["statuses"]:
        say(f"Now {listed(summary['statuses'])}.")
    print_details(summary, namespace)


def print_details(summary: dict[str, Any], namespace: str | None) -> None:
    if widened := summary["approved_with_wider_permissions"]:
        say(f"Approved with wider permissions: {len(widened):,}. --json names them.")
    if summary["repairs"]:
        say()
        print_table(("warning", "skills"), summary["repairs"].items())
    if flagged := summary["flagged"]:
        say(f"\nFlagged, and so pending ({len(flagged):,}):")
        for version in flagged[:_MAX_FLAGGED_SHOWN]:
            say(f"  {version['skill']}: {one_line(version['rules'])}")
        if len(flagged) > _MAX_FLAGGED_SHOWN:
            say(f"  and {len(flagged) - _MAX_FLAGGED_SHOWN:,} more")
    if unserved := summary["not_served"]:
        say(f"\nNot served, even if approved ({len(unserved):,}):", fg="yellow")
        for version in unserved:
            say(f"  {version['skill']}: {one_line(version['reason'])}")
    if summary["refusals"]:
        say(f"\nRefused ({summary['refused']:,}):", fg="red")
        for refusal in summary["refusals"]:
            say("  " + one_line("{source}: {detail} [{code}]".format_map(refusal)))
    if summary["statuses"].get("pending"):
        scope = f" -n {shlex.quote(namespace)}" if namespace else ""
        override = " --approve-flagged" if flagged else ""
        say("\nSearch finds only approved versions. A reviewer can list, then approve, the rest:")
        say(f"  skillyard review queue{scope}\n  skillyard review approve --all{scope}{override}")


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {label}" for label, number in counts.items() if number)
