"""The geometry of charts, in percent of their box, so that they fit any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from app.evidence.trials.views import LiftAtTime
from app.evidence.usage.views import DayOfUsage

_MAX_INTERVALS = 5


@dataclass(frozen=True)
class LiftChart:
    # SVG point lists.
    line: str
    band: str
    # Each tick's height and value.
    ticks: list[tuple[float, float]]
    # Each point's x and y, with its figures.
    points: list[tuple[float, float, LiftAtTime]]


def lift_chart(history: Sequence[LiftAtTime]) -> LiftChart | None:
    """The lift and its interval as episodes accrue. None until there is a line to draw."""
    known = [point for point in history if point.lift is not None]
    if len(known) < 2:
        return None
    # The earliest intervals are so wide that they would flatten the chart, so the first fifth of
    # them do not set its scale.
    settled = [edge for point in known[len(known) // 5 :] for edge in point.interval]
    values = [0, *settled, *(point.lift or 0 for point in known)]
    step = 0.1 if max(values) - min(values) <= 0.6 else 0.25
    low, high = math.floor(min(values) / step), math.ceil(max(values) / step)
    # The axis always extends to both sides of zero, so that a reader sees whether an interval
    # includes zero.
    low, high = min(low, -1), max(high, 1)
    first, last = (point.shown + point.withheld for point in (known[0], known[-1]))

    def x(point: LiftAtTime) -> float:
        return round(100 * (point.shown + point.withheld - first) / (last - first), 2)

    def y(value: float) -> float:
        return round(100 * (high - value / step) / (high - low), 2)

    edge = [(x(point), y(point.interval[1])) for point in known]
    edge += [(x(point), y(point.interval[0])) for point in reversed(known)]
    points = [(x(point), y(point.lift or 0), point) for point in known]
    return LiftChart(
        line=" ".join(f"{left},{top}" for left, top, _ in points),
        band=" ".join(f"{left},{top}" for left, top in edge),
        ticks=[(y(tick * step), tick * step) for tick in range(low, high + 1)],
        points=points,
    )


def lift_position(lift: float) -> str:
    """The lift's position, as a percentage of an axis from -1 to 1."""
    return f"{50 + 50 * min(max(lift, -1), 1):.1f}%"


@dataclass(frozen=True)
class UsageChart:
    days: Sequence[DayOfUsage]
    # The counts at which lines are drawn. The last is the top of the box.
    ticks: range


def usage_chart(days: Sequence[DayOfUsage]) -> UsageChart:
    peak = max(1, *(max(day.offered, day.used) for day in days))
    round_steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in round_steps if step * _MAX_INTERVALS >= peak)
    return UsageChart(days, range(0, peak + step, step))
