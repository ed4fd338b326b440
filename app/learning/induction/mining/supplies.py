"""Routines whose calls are seldom neighbours, but hand their results on to one final call."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence

from app.learning.induction.mining.candidates import MAX_STEPS, MIN_TASKS, Pattern
from app.learning.induction.mining.occurrences import Occurrence, Routine
from app.learning.induction.mining.shapes import Act, Shape, Trace

# A call is final if its result supplies a new value to a later call in less than this share of the
# episodes that make the call.
_FINAL_SHARE = 0.1
# A call is a step if it supplied the final call in this share of the uses.
_SUPPLIES_SHARE = 0.4
# A routine whose steps were neighbours this often is found among the candidates anyway.
_UNBROKEN_SHARE = 0.8


def find_supplied_routines(traces: Sequence[Trace]) -> list[Routine]:
    """The routines that the most tasks used come first."""
    uses: defaultdict[Shape, list[tuple[Trace, int]]] = defaultdict(list)
    supplying: Counter[Shape] = Counter()
    for trace in traces:
        calls = {
            a.shape: at for at, a in enumerate(trace.acts) if a.shape.name and not a.shape.fixed
        }
        for shape, at in calls.items():
            uses[shape].append((trace, at))
        news = {(o.first or o).position for act in trace.acts for o in act.move.origins.values()}
        supplying.update({a.shape for a in trace.acts if not news.isdisjoint(_positions(a))})
    finals = {
        shape: own for shape, own in uses.items() if supplying[shape] < _FINAL_SHARE * len(own)
    }
    routines = filter(None, (_routine(own, finals.keys()) for own in finals.values()))
    return sorted(routines, key=lambda routine: -len({o.trace.task for o in routine.occurrences}))


def _routine(uses: list[tuple[Trace, int]], finals: Container[Shape]) -> Routine | None:
    supplied = [(trace, at, _suppliers(trace, at)) for trace, at in uses]
    counts = Counter(
        shape for *_, acts in supplied for shape in dict.fromkeys(a.shape for a in acts)
    )
    usual = {
        shape
        for shape, count in counts.most_common(MAX_STEPS - 1)
        if count >= _SUPPLIES_SHARE * len(uses) and shape not in finals
    }
    by_order: defaultdict[Pattern, list[Occurrence]] = defaultdict(list)
    for trace, at, acts in supplied:
        steps = {act.shape: act for act in (*trace.acts[:at], *acts) if act.shape in usual}
        if usual and len(steps) == len(usual):
            taken = [*sorted(steps.values(), key=lambda act: act.move.position), trace.acts[at]]
            by_order[tuple(act.shape for act in taken)].append(Occurrence(trace, taken))
    # A call that worked shows where its values come from, even if its run failed later.
    routines = [
        Routine(pattern, found)
        for pattern, found in by_order.items()
        if any(each.trace.episode.success is not False for each in found)
        if len({each.trace.task for each in found}) > MIN_TASKS
    ]
    if (best := max(routines, key=lambda each: len(each.occurrences), default=None)) is None:
        return None
    unbroken = sum(map(_is_unbroken, best.occurrences))
    return best if unbroken < _UNBROKEN_SHARE * len(best.occurrences) else None


def _suppliers(trace: Trace, at: int) -> list[Act]:
    """The calls whose results reached this one, directly or through each other."""
    final = trace.acts[at]
    wanted, found = set(_origins(final)), []
    for act in reversed(trace.acts[:at]):
        if act.shape != final.shape and not wanted.isdisjoint(_positions(act)):
            found.append(act)
            wanted.update(_origins(act))
    return [act for act in reversed(found) if act.shape.name and not act.shape.fixed]


def _positions(act: Act) -> tuple[int, ...]:
    return act.move.position, *act.rounds


def _origins(act: Act) -> Iterator[int]:
    return (origin.position for origin in act.move.origins.values() if origin.position is not None)


def _is_unbroken(occurrence: Occurrence) -> bool:
    first, last = occurrence.acts[0].move.position, occurrence.acts[-1].move.position
    between = sum(first <= act.move.position <= last for act in occurrence.trace.acts)
    return between == len(occurrence.acts)
