"""Whether episodes are about the same task, person or thing.

A value may pass from one episode to others only if unrelated tasks share it. Two episodes count as
related when they have a mark in common: the task itself, a name in it, or an identifier.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from app.episodes.recall_index.entries import TakenStep
from app.episodes.recall_index.states import leaves
from app.episodes.terms import as_document, identifiers_in, spelling

UNRELATED_TASKS = 3
# An opening is the first thing that the agent saw. A task that occurs with this many different
# openings is a standing instruction, so each opening counts as a task of its own.
_MANY_OPENINGS = 10
# An identifier that is in more episodes than this, and in most of them, belongs to the
# environment, as a port does. It relates none of them.
_MANY_EPISODES = 10
# A longer text is a page, and what a page shows does not say whom the episode was about.
_SHORT_TEXT_CHARACTERS = 300
# "The North" has a capital but names nobody. As a mark, it would relate every place to every other.
_PROPER_NOUN = re.compile(r"(?<=[\w,:] )(?!(?<=\b[Tt]he )(?:North|South|East|West)\b)[^\W\d_]{2,}")

# These are Python's own hashes, so they must not leave the process.
Marks = frozenset[int]


@dataclass(frozen=True)
class Subject:
    """Whom or what one episode was about, as hashes."""

    # Its task, and the first thing that the agent saw.
    task: int
    opening: int
    # The names and identifiers in those two.
    task_marks: Marks
    opening_marks: Marks
    # The identifiers in its actions and results.
    identifiers: Marks


def read_subject(task: str, steps: Sequence[TakenStep]) -> Subject:
    opening = (steps[0].observation or "") if steps else ""
    return Subject(
        task=hash(spelling(task)),
        opening=hash(spelling(opening)),
        task_marks=_names_in(task),
        opening_marks=_names_in(opening),
        identifiers=frozenset(map(hash, identifiers_in(" ".join(_handled(steps))))),
    )


def marks_of(subjects: Sequence[Subject]) -> list[Marks]:
    """Each episode's marks. What counts as one depends on the other episodes."""
    starts = Counter(task for task, _ in {(each.task, each.opening) for each in subjects})
    uses = Counter(identifier for each in subjects for identifier in each.identifiers)
    usual = max(_MANY_EPISODES, len(subjects) // 2)
    setting = {identifier for identifier, episodes in uses.items() if episodes > usual}
    marks = []
    for each in subjects:
        is_standing = starts[each.task] >= _MANY_OPENINGS and not each.task_marks
        task = each.opening_marks | {each.opening} if is_standing else each.task_marks | {each.task}
        # A task's marks are hashed again, so that `has_unrelated` never ignores them as
        # identifiers.
        marks.append((each.identifiers - setting) | {hash((mark,)) for mark in task})
    return marks


def has_unrelated(episodes: Iterable[Marks], needed: int, ignored: Marks = frozenset()) -> bool:
    """Whether `needed` of the episodes have no mark in common, apart from `ignored` identifiers."""
    count = 0
    seen: set[int] = set()
    for marks in episodes:
        if seen.isdisjoint(marks):
            seen |= marks - ignored
            if (count := count + 1) == needed:
                return True
    return False


def _names_in(text: str) -> Marks:
    """An identifier counts by its parts too, so that `mei_kovacs_80` matches "Mei Kovacs"."""
    names = [word.casefold() for word in _PROPER_NOUN.findall(text) if word[0].isupper()]
    identifiers = identifiers_in(text)
    parts = re.findall(r"[^\W_]{3,}", " ".join(word.split("@")[0] for word in identifiers))
    return frozenset(map(hash, [*names, *identifiers, *parts]))


def _handled(steps: Sequence[TakenStep]) -> Iterable[str]:
    for step in steps:
        yield from (value for _, value in leaves(step.action))
        for text in filter(None, (step.observation, step.result)):
            if (document := as_document(text)) is not None:
                yield from (value for _, value in leaves(document))
            elif len(text) <= _SHORT_TEXT_CHARACTERS:
                yield text
