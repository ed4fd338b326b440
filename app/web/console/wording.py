"""Figures, times and codes as people read them."""

from datetime import UTC, datetime

MISSING = "\N{EN DASH}"
_MINUS = "\N{MINUS SIGN}"
_UNITS = (("year", 365 * 86_400), ("month", 30 * 86_400), ("day", 86_400), ("hour", 3600))


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (*_UNITS, ("minute", 60)):
        if abs(seconds) >= length:
            span = count(int(abs(seconds) // length), unit)
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now"


def timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.0%}"


def score(value: float | None) -> str:
    return MISSING if value is None else f"{value:.2f}".replace("-", _MINUS)


def points(lift: float | None) -> str:
    """A difference between success rates, in percentage points."""
    if lift is None:
        return MISSING
    rounded = round(100 * lift)
    return f"{rounded:+d}".replace("-", _MINUS) if rounded else "0"


def words(code: str) -> str:
    return code.replace("_", " ").capitalize()
