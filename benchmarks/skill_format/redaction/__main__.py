"""python -m benchmarks.skill_format.redaction --data DIR [--part tuning] [--show]"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from app.episodes.redaction import scrub_texts
from app.skill_format import REDACTED, redact_text, scan_text
from benchmarks.skill_format.redaction import held_out, shapes
from benchmarks.support import data

# Each of these nearly matches one rule, so a text that repeats it is that rule's worst case.
NEAR_MISSES = (
    "pass=",
    "password: a ",
    'key="',
    "://a:",
    "mysql ",
    "password is ",
    "1234 ",
    "aB3/",
    "a,pass\n",
)


def misses(label: str, secrets: list[tuple[str, str]], ordinary: list[str], *, show: bool) -> None:
    missed = [text for text, secret in secrets if shapes.shows(secret, redact_text(text))]
    damaged = [text for text in ordinary if redact_text(text) != text]
    print(f"{label}: missed {len(missed)} of {len(secrets)} secrets", end=", ")
    print(f"changed {len(damaged)} of {len(ordinary)} ordinary texts")
    for text in [*missed, *damaged] if show else ():
        print(f"  {redact_text(text)!r}")


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def session_texts(folder: Path, part: str) -> Iterator[list[str]]:
    """Each session's distinct strings, from a file's earlier half (`tuning`) or its later one."""
    for path in data.find_files(folder, "sessions/*"):
        rows = list(data.read_rows(path))
        half = len(rows) // 2
        for row in rows[:half] if part == "tuning" else rows[half:]:
            yield sorted(set(strings(row["lines"])))


def damage(sessions: list[list[str]], *, show: bool) -> None:
    """A session is redacted as one episode, so that a false alarm counts wherever it spreads."""
    texts = [text for session in sessions for text in session]
    started = time.process_time()
    redacted = [text for session in sessions for text in scrub_texts(session, max_nesting=64)]
    seconds = time.process_time() - started
    lines: set[str] = set()
    for text, after in zip(texts, redacted, strict=True):
        if after.count(REDACTED) > text.count(REDACTED):
            marked = set(after.splitlines()) - set(text.splitlines())
            lines.update(line.strip() for line in marked if REDACTED in line)
    size = sum(map(len, texts)) / 1e6
    total = len({line.strip() for text in texts for line in text.splitlines()})
    print(
        f"{len(sessions)} sessions, {size:.1f} MB: changed {len(lines)} of {total:,} distinct lines"
    )
    started = time.process_time()
    for text in texts[::10]:
        scan_text(text, file="text")
    checks = 10 * (time.process_time() - started)
    print(f"  {seconds / size:.2f} s a MB, {seconds / checks:.1f} times a skill's checks")
    for line in sorted(lines) if show else ():
        print(f"  {line[max(0, line.find(REDACTED) - 80) :][:160]!r}")


def growth() -> None:
    for unit in NEAR_MISSES:
        seconds = []
        for size in (50_000, 200_000):
            started = time.process_time()
            redact_text(unit * (size // len(unit)) + "@")
            seconds.append(time.process_time() - started)
        ratio = seconds[1] / seconds[0]
        print(f"{unit!r}: {seconds[1] * 5:.1f} s a MB; four times the text takes {ratio:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument("--part", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--show", action="store_true", help="print each miss and each change")
    options = parser.parse_args()
    misses("tuning shapes", shapes.SECRETS, shapes.ORDINARY, show=options.show)
    misses("held-out shapes", held_out.SECRETS, held_out.ORDINARY, show=options.show)
    damage(list(session_texts(options.data, options.part)), show=options.show)
    growth()


if __name__ == "__main__":
    main()
