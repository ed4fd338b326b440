"""Find the stretches that several tasks share, and that could be a sub-task."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from app.learning.induction.mining.shapes import Shape, Trace
from app.learning.induction.mining.ui_roles import gesture_of

MIN_TASKS = 2
MAX_STEPS = 8
# Two episodes can share a long stretch by chance, so only more tasks justify one longer than this.
MAX_STEPS_ON_LEAST_EVIDENCE = 4
# A stretch that another extends in nearly all of its tasks is only a fragment of that one.
FRAGMENT_SHARE = 0.9
# A pair that so many tasks share is a building block, even if it is a fragment too.
BUILDING_BLOCK_TASKS = 3
# Two moves belong together if they are neighbours in at least this share of the rarer move's uses.
# Otherwise a sub-task may end between them.
MIN_BOND = 0.2

Pattern = tuple[Shape, ...]
# The index of a trace, and of an act in it.
Place = tuple[int, int]


def find_candidates(traces: Sequence[Trace]) -> Iterator[tuple[Pattern, list[Place]]]:
    """Grows stretches a step at a time, since a shared stretch always has a shared prefix."""
    level: dict[Pattern, list[Place]] = {
        (): [(index, start) for index, t in enumerate(traces) for start in range(len(t.acts))]
    }
    whole: dict[Pattern, int] = {}
    borders = _find_borders(traces)
    while level:
        longer, longer_whole = {}, {}
        for pattern, places in _extend(traces, level):
            if len(pattern) > 2 and not borders.isdisjoint(pairwise(pattern)):
                continue
            if (support := _support(traces, places)) >= MIN_TASKS:
                longer[pattern] = places
                if _could_be_subtask(traces, pattern, places, support):
                    longer_whole[pattern] = support
        fragments = {
            part
            for pattern, support in longer_whole.items()
            for part in (pattern[:-1], pattern[1:])
            if support >= FRAGMENT_SHARE * whole.get(part, 0)
        }
        for pattern, support in whole.items():
            if pattern not in fragments or (len(pattern) == 2 and support >= BUILDING_BLOCK_TASKS):
                yield pattern, level[pattern]
        level, whole = longer, longer_whole


def _find_borders(traces: Sequence[Trace]) -> set[tuple[Shape, Shape]]:
    """Neighbours that seldom go together and share no value: one sub-task ends, another begins."""
    uses = Counter(act.shape for trace in traces for act in trace.acts)
    pairs: Counter[tuple[Shape, Shape]] = Counter()
    sharing: Counter[tuple[Shape, Shape]] = Counter()
    for trace in traces:
        for first, second in pairwise(trace.acts):
            pairs[first.shape, second.shape] += 1
            sharing[first.shape, second.shape] += any(
                value in first.values.values() for value in second.values.values()
            )
    return {
        (first, second)
        for (first, second), count in pairs.items()
        if count < MIN_BOND * min(uses[first], uses[second]) and sharing[first, second] < count / 2
    }


def _extend(
    traces: Sequence[Trace], level: dict[Pattern, list[Place]]
) -> Iterator[tuple[Pattern, list[Place]]]:
    for pattern, places in level.items():
        by_next: defaultdict[Shape, list[Place]] = defaultdict(list)
        for place in places if len(pattern) < MAX_STEPS else ():
            acts, end = traces[place[0]].acts, place[1] + len(pattern)
            # A routine never crosses a sub-task boundary that the agent marked itself.
            if end < len(acts) and acts[end].move.subtask == acts[place[1]].move.subtask:
                by_next[acts[end].shape].append(place)
        yield from (((*pattern, shape), found) for shape, found in by_next.items())


def _support(traces: Sequence[Trace], places: list[Place]) -> int:
    return len({traces[i].task for i, _ in places if traces[i].episode.success is not False})


def _could_be_subtask(
    traces: Sequence[Trace], pattern: Pattern, places: list[Place], support: int
) -> bool:
    if len(pattern) < 2 or not _teaches(pattern):
        return False
    index, start = places[0]
    gestures = [gesture_of(act) for act in traces[index].acts[start : start + len(pattern)]]
    went_on = sum(start + len(pattern) < len(traces[index].acts) for index, start in places)
    if len(pattern) > MAX_STEPS_ON_LEAST_EVIDENCE and support == MIN_TASKS and went_on:
        return False
    # A sub-task does not start by submitting a form, or end halfway through one.
    breaks_off = gestures[-1] in ("enter", "search") and went_on > len(places) / 2
    return gestures[0] != "confirm" and not breaks_off


def _teaches(pattern: Pattern) -> bool:
    """A pattern teaches nothing if it loops, or if most of its labels are variables."""
    pairs = list(pairwise(pattern))
    goes_in_circles = len(set(pairs)) < len(pairs)
    return not goes_in_circles and sum(not s.is_literal for s in pattern) <= len(pattern) / 2
