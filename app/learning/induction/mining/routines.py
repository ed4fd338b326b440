"""Choose, among the candidates, a small library that explains most of the episodes."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from app.learning.induction.drafts import fingerprint
from app.learning.induction.mining.candidates import MIN_TASKS, Pattern, Place, find_candidates
from app.learning.induction.mining.occurrences import Occurrence, Routine
from app.learning.induction.mining.shapes import Trace
from app.learning.induction.mining.supplies import find_supplied_routines

# Most steps of a failed episode are often right, so such an episode still counts towards a
# routine's value, at this weight. Only episodes that did not fail can make a routine a candidate.
FAILED_WEIGHT = 0.3
# A routine is valued for its length and for its breadth across kinds of task. This weighs breadth.
BREADTH_WEIGHT = 2.0
# A routine is chosen only if, given those chosen before, it keeps this share of its own value.
MIN_NOVELTY = 0.16


@dataclass(frozen=True)
class _Candidate:
    pattern: Pattern
    places: list[Place]
    is_new: bool
    # What it is worth to a step that it covers: for its length, and for its breadth.
    worth: tuple[float, float]


def pattern_key(pattern: Pattern) -> str:
    return fingerprint(pattern)


def choose_routines(
    traces: Sequence[Trace],
    limit: int,
    kept: frozenset[str],
    banned: frozenset[str],
    admit: Callable[[Routine], bool],
) -> None:
    """Offers routines to `admit`, the most useful first.

    Routines whose keys are in `kept` were induced before. They come ahead of new candidates, so
    that the library stays stable.
    """
    for routine in find_supplied_routines(traces):
        has_room = limit > 0 or pattern_key(routine.pattern) in kept
        if has_room and not contains(routine.pattern, banned):
            limit -= admit(routine)
    candidates = []
    for pattern, places in find_candidates(traces):
        if not (banned and contains(pattern, banned)):
            families = len({traces[index].task.family for index, _ in places})
            worth = (1 - 1 / len(pattern), BREADTH_WEIGHT * (1 - 1 / (families + 0.5)))
            candidates.append(_Candidate(pattern, places, pattern_key(pattern) not in kept, worth))
    _choose(traces, candidates, limit, lambda candidate: admit(_routine(traces, candidate)))


def contains(pattern: Pattern, keys: frozenset[str]) -> bool:
    """Whether a stretch of the pattern has one of the keys."""
    size = len(pattern)
    stretches = (pattern[i:j] for i in range(size) for j in range(i + 2, size + 1))
    return not keys.isdisjoint(map(pattern_key, stretches))


def _routine(traces: Sequence[Trace], chosen: _Candidate) -> Routine:
    found = [Occurrence.at(traces[index], at, len(chosen.pattern)) for index, at in chosen.places]
    return Routine.of(chosen.pattern, found)


def _choose(
    traces: Sequence[Trace],
    candidates: list[_Candidate],
    limit: int,
    admit: Callable[[_Candidate], bool],
) -> None:
    """Lazy greedy facility location: each step counts for the best routines that cover it."""
    weights = _weights(traces)
    best = [[(0.0, 0.0)] * len(trace.acts) for trace in traces]

    def gain(candidate: _Candidate) -> float:
        length, breadth = candidate.worth
        total, helped = 0.0, set()
        for index, start in candidate.places:
            covered = best[index][start : start + len(candidate.pattern)]
            if more := sum(max(length - a, 0) + max(breadth - b, 0) for a, b in covered):
                total += weights[index] * more
                helped.add(traces[index].task)
        return total if len(helped) >= MIN_TASKS else 0.0

    alone = [gain(candidate) for candidate in candidates]
    queue = [(c.is_new, -alone[number], number) for number, c in enumerate(candidates)]
    heapq.heapify(queue)
    chosen = 0
    while queue:
        *_, number = heapq.heappop(queue)
        candidate = candidates[number]
        if candidate.is_new and chosen >= limit:
            break
        value = gain(candidate)
        if candidate.is_new and value <= MIN_NOVELTY * alone[number]:
            continue
        if queue and (entry := (candidate.is_new, -value, number)) > queue[0]:
            heapq.heappush(queue, entry)
            continue
        if not admit(candidate):
            continue
        chosen += 1
        length, breadth = candidate.worth
        for index, start in candidate.places:
            steps = best[index]
            for at in range(start, start + len(candidate.pattern)):
                steps[at] = (max(steps[at][0], length), max(steps[at][1], breadth))


def _weights(traces: Sequence[Trace]) -> list[float]:
    """A task's episodes share one weight, which shrinks with the number of tasks in its family."""
    episodes = Counter(trace.task for trace in traces)
    siblings = Counter(task.family for task in episodes)
    return [
        (FAILED_WEIGHT if trace.episode.success is False else 1)
        / (episodes[trace.task] * siblings[trace.task.family] ** 0.5)
        for trace in traces
    ]
