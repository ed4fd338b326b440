"""Measuring three kinds of variation between episodes, each as a share of their steps.

A step can count for more than one. Nothing here reads the database.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from app.episodes.recall_index.actions import verb_of
from app.episodes.recall_index.elements import RawAction, element_id_of
from app.episodes.recall_index.states import leaves, read_state
from app.skills.search_index.words import tokenize

# An observation counts as a familiar interface if it has at least this many lines, and other
# episodes saw this share of them.
_VIEW_LINES = 5
_FAMILIAR = 0.5
# Two results count as different if they share less than this part of their words.
_SAME_RESULT = 0.5
# Verb A prepares verb B if at least this many episodes apply A and then B to the same thing, and
# this share of the episodes that apply both do so in that order.
_ORDER_EPISODES = 3
_ORDER_SHARE = 0.9


class PastStep(NamedTuple):
    seen: str
    action: RawAction
    result: str


class PastEpisode(NamedTuple):
    task: str
    steps: Sequence[PastStep]


class Variation(NamedTuple):
    arguments: float
    cause_and_effect: float
    interface_state: float


@dataclass(frozen=True, eq=False)
class _Step:
    episode: int
    verb: str
    line: str
    # The words of each argument of the action.
    values: list[frozenset[int]]
    by_element_id: bool
    task: frozenset[int]
    # The words of the task, and of all observations and results before this action.
    told: frozenset[int]
    seen: frozenset[int]
    view: frozenset[int]
    result: frozenset[int]

    @property
    def words(self) -> frozenset[int]:
        return frozenset().union(*self.values)


def measure(episodes: Sequence[PastEpisode]) -> Variation:
    by_episode = [list(_read(number, episode)) for number, episode in enumerate(episodes)]
    steps = [step for episode in by_episode for step in episode]
    if not steps:
        return Variation(0, 0, 0)
    seen_in = Counter(
        line for episode in by_episode for line in {x for step in episode for x in step.view}
    )
    picks = [_picks_from_view(step, seen_in) for step in steps]
    takes_values = _with_other_values(steps)
    arguments = sum(
        step.verb in takes_values and not picked and any(v <= step.told for v in step.values)
        for step, picked in zip(steps, picks, strict=True)
    )
    causes = len(_with_other_results(steps) | _preparing(by_episode))
    return Variation(*(count / len(steps) for count in (arguments, causes, sum(picks))))


def _read(number: int, episode: PastEpisode) -> Iterator[_Step]:
    told = task = _words(episode.task)
    for seen, action, result in episode.steps:
        is_data = seen.lstrip().startswith(("{", "[{", '["'))
        in_view, outcome = _words(seen), _words(result)
        told |= in_view
        yield _Step(
            episode=number,
            verb=verb_of(action),
            line=str(action).casefold(),
            values=[words for value in _values(action) if (words := _words(value))],
            by_element_id=element_id_of(action) is not None,
            task=task,
            told=told,
            seen=in_view,
            view=frozenset(() if is_data else read_state(seen).lines.tolist()),
            result=outcome,
        )
        told |= outcome


def _values(action: RawAction) -> list[str]:
    if isinstance(action, str):
        return [action.strip().removeprefix(verb_of(action))]
    return [value for _, value in leaves(action["arguments"])]


def _words(text: str) -> frozenset[int]:
    return frozenset(tokenize(text).terms.tolist())


def _picks_from_view(step: _Step, seen_in: Counter[int]) -> bool:
    """Whether it acts on something that a familiar interface shows and the task does not name."""
    familiar = sum(seen_in[line] > 1 for line in step.view)
    if len(step.view) < _VIEW_LINES or familiar < _FAMILIAR * len(step.view):
        return False
    return step.by_element_id or any(
        value <= step.seen and not value <= step.task for value in step.values
    )


def _with_other_values(steps: Sequence[_Step]) -> set[str]:
    """The verbs that several episodes use, and not always with the same values."""
    episodes, lines = defaultdict(set), defaultdict(set)
    for step in steps:
        episodes[step.verb].add(step.episode)
        lines[step.verb].add(step.line)
    return {verb for verb in episodes if len(episodes[verb]) > 1 and len(lines[verb]) > 1}


def _with_other_results(steps: Sequence[_Step]) -> set[_Step]:
    """The steps whose result differs from the last result of exactly the same action."""
    last: dict[str, frozenset[int]] = {}
    found = set()
    for step in steps:
        if not (step.result and step.values):
            continue
        before, last[step.line] = last.get(step.line, step.result), step.result
        if len(before & step.result) < _SAME_RESULT * len(before | step.result):
            found.add(step)
    return found


def _preparing(by_episode: Sequence[Sequence[_Step]]) -> set[_Step]:
    """The steps that make the next one possible, as opening a door does for going through it."""
    pairs = [
        (first, second)
        for episode in by_episode
        for first, second in pairwise(episode)
        if first.verb != second.verb and first.words & second.words
    ]
    episodes = defaultdict(set)
    for first, second in pairs:
        episodes[first.verb, second.verb].add(first.episode)
    return {
        first
        for first, second in pairs
        if (forward := len(episodes[first.verb, second.verb])) >= _ORDER_EPISODES
        and forward >= _ORDER_SHARE * (forward + len(episodes[second.verb, first.verb]))
    }
