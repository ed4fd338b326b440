"""How the public library fares on the way in: refusals, repairs, validity, checks and speed."""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from skills_ref.validator import validate

from app.errors import SkillyardError
from app.settings import Settings
from app.skill_format import SKILL_MD, Limits, Package, from_markdown, scan
from benchmarks.support.data import Row, add_data_argument, library


@dataclass
class Tally:
    limits: Limits
    scratch: Path
    outcomes: Counter[str] = field(default_factory=Counter)
    repairs: Counter[str] = field(default_factory=Counter)
    checks: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, list[float]] = field(default_factory=dict)

    def add(self, row: Row, name: str | None) -> None:
        self.outcomes["read"] += 1
        started = time.process_time()
        try:
            package = from_markdown(row["text"].encode(), self.limits, name=name)
        except SkillyardError as error:
            self.outcomes["refused"] += 1
            print(f"refused {row['name']}: {error.detail}")
            return
        started = self._lap("read and repair", started)
        findings = scan(package.files)
        started = self._lap("check", started)
        complaints = self._complaints(package)
        self._lap("skills-ref (baseline)", started)

        if complaints:
            print(f"invalid {row['name']}: {complaints[0]}")
        again = from_markdown(package.files[0].content, self.limits)
        self.outcomes["served byte for byte"] += package.original is None
        self.outcomes["valid by skills-ref, extra keys aside"] += not complaints
        self.outcomes["unchanged by a second publish"] += (
            again.digest == package.digest and not again.warnings
        )
        self.repairs.update({warning.code for warning in package.warnings})
        self.checks.update(
            {f"{f.rule}, {'blocking' if f.blocking else 'advice'}" for f in findings}
        )
        self.checks["blocked by any rule"] += any(finding.blocking for finding in findings)

    def report(self) -> None:
        total = self.outcomes["read"]
        sections = {"Outcomes": self.outcomes, "Repairs": self.repairs, "Checks": self.checks}
        for title, counts in sections.items():
            print(f"\n{title} (skills)")
            for label, count in counts.most_common():
                print(f"  {label:<42}{count:>7,}{count / total:>9.2%}")
        print("\nProcessor time for the median skill")
        for label, seconds in self.seconds.items():
            print(f"  {label:<42}{statistics.median(seconds) * 1000:>7.2f} ms")

    def _lap(self, label: str, started: float) -> float:
        now = time.process_time()
        self.seconds.setdefault(label, []).append(now - started)
        return now

    def _complaints(self, package: Package) -> list[str]:
        folder = self.scratch / package.name
        folder.mkdir(exist_ok=True)
        (folder / SKILL_MD).write_bytes(package.files[0].content)
        errors = [error for error in validate(folder) if not error.startswith("Unexpected fields")]
        (folder / SKILL_MD).unlink()
        return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument(
        "--rename", action="store_true", help="publish under each row's name, as an import does"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tally = Tally(Limits.from_settings(Settings()), Path(scratch))
        tally.outcomes["refused"] = 0
        for row in library(arguments.data):
            tally.add(row, row["name"] if arguments.rename else None)
    tally.report()


if __name__ == "__main__":
    main()
