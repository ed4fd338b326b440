"""Figures, times and codes as people read them."""

from datetime import UTC, datetime

from app.episodes.views import Signs, TokenCounts
from app.evidence.trials.wording import points_ruled_out
from app.text import counted

MISSING = "\N{EN DASH}"
_MINUS = "\N{MINUS SIGN}"
_UNITS = (("year", 365 * 86_400), ("month", 30 * 86_400), ("day", 86_400), ("hour", 3600))


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (*_UNITS, ("minute", 60)):
        if abs(seconds) >= length:
            span = counted(int(abs(seconds) // length), unit)
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now"


def timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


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


def change(share: float | None) -> str:
    """A relative change, such as +20%."""
    return MISSING if share is None else f"{points(share)}%"


def reach(interval: tuple[float, float]) -> str:
    """How far an interval reaches from zero."""
    return f"Within ±{points_ruled_out(interval)} points"


def words(code: str) -> str:
    return code.replace("_", " ").capitalize()


def plain(value: object) -> str:
    """A JSON value without its punctuation."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ("; " if any(isinstance(one, dict) for one in value) else ", ").join(
            map(plain, value)
        )
    if isinstance(value, dict):
        return ", ".join(f"{key.replace('_', ' ')}: {plain(inner)}" for key, inner in value.items())
    return MISSING if value is None else str(value)


def dollars(amount: float | None) -> str:
    if amount is None:
        return MISSING
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.3g} s"


def token_parts(tokens: TokenCounts) -> str:
    parts = tokens.model_dump(exclude={"total"}, exclude_none=True)
    return ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in parts.items())


def signs(given: Signs) -> list[str]:
    """An episode's signs as phrases, such as "tests passed" and "committed"."""
    return [name if value is True else f"{name} {value}" for name, value in given if value]
