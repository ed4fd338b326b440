"""How often a publish warns of a whole task or of instance values, and what the check costs.

python -m benchmarks.skill_format.generality --data DIR
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from app.errors import SkillyardError
from app.settings import Settings
from app.skill_format import Limits, Package, from_fields, from_markdown
from app.skill_format.generality import generality_notices
from benchmarks.support import data

LIMITS = Limits.from_settings(Settings())
RUNS = ("webarena", "tau-airline", "tau-retail", "bfcl-multi-turn")


def note(description: str, body: str) -> Package:
    return from_fields(LIMITS, name="note", description=description, body=body)


def library(folder: Path) -> Iterator[Package]:
    for row in data.library(folder):
        with suppress(SkillyardError):
            yield from_markdown(row["text"].encode(errors="replace"), LIMITS, name=row["name"])


def copied_run(row: data.Row) -> Package:
    """What an agent would publish if it wrote down its task and its calls as they were."""
    calls = (step["action"] for step in row["steps"] if isinstance(step["action"], dict))
    lines = (
        f"- {call['name']}({', '.join(f'{k}={v!r}' for k, v in call['arguments'].items())})"
        for call in calls
    )
    return note(row["task"], "\n".join(lines))


def measure(label: str, packages: Iterator[Package], *, show: bool) -> None:
    counts: Counter[str] = Counter()
    seconds, started = 0.0, time.process_time()
    for package in packages:
        before = time.process_time()
        notices = generality_notices(package)
        seconds += time.process_time() - before
        counts.update(["all", *(notice.code for notice in notices), *["either"] * bool(notices)])
        for notice in notices if show else ():
            print(f"  {package.description[:150]!r}\n    {notice.message[70:]}")
    shares = (counts[code] / counts["all"] for code in ("whole_task", "instance_values", "either"))
    cost = seconds / (time.process_time() - started - seconds)
    print(
        f"| {label} | {counts['all']:,} | {' | '.join(f'{share:.1%}' for share in shares)} "
        f"| {seconds / counts['all'] * 1000:.2f} ms | {cost:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument("--show", action="store_true", help="List the ordinary skills it warns of.")
    given = parser.parse_args()
    print("| Set | Skills | whole_task | instance_values | Either | CPU each | Ratio to reading |")
    measure("Public library", library(given.data), show=given.show)
    notes = (
        note(r["description"], r["body"]) for r in data.read(given.data, "skills/induced-notes")
    )
    measure("Notes induced by models", notes, show=given.show)
    for name in RUNS:
        runs = map(copied_run, data.read(given.data, f"episodes/{name}"))
        measure(f"Copied runs: {name}", runs, show=False)


if __name__ == "__main__":
    main()
