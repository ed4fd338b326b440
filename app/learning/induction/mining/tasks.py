"""Tell a task's wording from its values, by comparing it with its nearest siblings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

from app.episodes.relatedness import Marks, has_unrelated, marks_of
from app.learning.induction.mining.moves import Episode
from app.learning.induction.mining.words import STOP_WORDS, words

SIBLINGS = 4
# A routine needs only two tasks, so two unrelated ones make a word or a label common wording.
# A value that is passed to a tool needs `UNRELATED_TASKS`.
UNRELATED_FOR_WORDING = 2
MIN_LIKENESS = 0.6
# If one text is met with this many different openings, as the levels of a game are, each opening
# counts as a task of its own.
_MANY_OPENINGS = 10
# These two bound the work for each task, whatever the number of tasks.
_COMPARED_WORDS = 60
_TASKS_PER_PHRASE = 24

_VALUE = re.compile(
    r"""["“][^"”\n]{1,200}["”] | (?<!\w)'[^'\n]{1,200}'(?!\w) | \S*[\d@_]\S* | \S*\w[./]\w\S*""",
    re.VERBOSE,
)
_PROPER_NOUN = re.compile(r"(?<=[\w,] )[A-Z]\w+")


@dataclass(eq=False, slots=True)
class Task:
    text: str
    # Tasks that are worded alike share a family.
    family: int
    # The words that belong to this instance: the product, the date, the name.
    values: frozenset[str]
    # Tasks that have one of these in common may be about the same person.
    marks: Marks = frozenset()


def are_unrelated(tasks: Iterable[Task], needed: int = UNRELATED_FOR_WORDING) -> bool:
    """Whether `needed` of the tasks are unrelated, so that what they share belongs to none."""
    return _has_unrelated((task.marks for task in tasks), needed)


def find_tasks(episodes: Sequence[Episode]) -> list[Task]:
    """The task of each episode. Episodes of the same task share the object."""
    marks = marks_of([episode.subject for episode in episodes])
    texts = {_key(episode): episode.task for episode in episodes}
    openings = defaultdict(set)
    for episode in episodes:
        openings[_key(episode)].add(episode.opening)
    reused = [len(openings[key]) >= _MANY_OPENINGS for key in texts]
    found = _analyse(list(texts.values()), reused, _private_words(episodes, marks))
    analysed = dict(zip(texts, found, strict=True))
    levels: dict[tuple[str, int], Task] = {}
    tasks = []
    for episode, own in zip(episodes, marks, strict=True):
        task = analysed[key := _key(episode)]
        if len(openings[key]) >= _MANY_OPENINGS:
            task = levels.setdefault(
                (key, episode.opening), Task(task.text, task.family, task.values)
            )
        task.marks |= own
        tasks.append(task)
    return tasks


def _has_unrelated(marks: Iterable[Marks], needed: int) -> bool:
    # The choice is greedy, and a task with few marks rules out few others.
    return has_unrelated(sorted(marks, key=len), needed)


def _key(episode: Episode) -> str:
    return " ".join(words(episode.task))


def _private_words(episodes: Sequence[Episode], marks: Sequence[Marks]) -> set[str]:
    """The words that only related tasks use, such as the street in one customer's two requests."""
    holders = defaultdict(list)
    for episode, own in zip(episodes, marks, strict=True):
        for word in set(words(episode.task)):
            holders[word].append(own)
    return {word for word in holders if not _has_unrelated(holders[word], UNRELATED_FOR_WORDING)}


def _analyse(texts: list[str], reused: list[bool], private: set[str]) -> list[Task]:
    wordings = [words(text) for text in texts]
    frequency = Counter(word for wording in wordings for word in set(wording))
    frequency.update(word for wording in compress(wordings, reused) for word in set(wording))
    # A word that no other task has is a value, and must not make its task look unlike the others.
    frames = [[w for w in wording if frequency[w] > 1][:_COMPARED_WORDS] for wording in wordings]
    tasks: list[Task] = []
    for index, siblings in enumerate(_siblings(frames)):
        own = set(wordings[index])
        shared = Counter(word for other in siblings for word in own.intersection(wordings[other]))
        values = {word for word in own if word in private or shared[word] * 2 < len(siblings)}
        values.update(words(" ".join(_VALUE.findall(texts[index]))))
        for word in words(" ".join(_PROPER_NOUN.findall(texts[index]))):
            if shared[word] < max(2, len(siblings)):
                values.add(word)
        family = next((tasks[other].family for other in siblings if other < index), index)
        tasks.append(Task(texts[index], family, frozenset(values - STOP_WORDS)))
    return tasks


def _siblings(frames: list[list[str]]) -> list[list[int]]:
    phrases = [list(dict.fromkeys(pairwise(["", *frame, ""]))) for frame in frames]
    holders: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for index, own in enumerate(phrases):
        for phrase in own:
            if len(holders[phrase]) < _TASKS_PER_PHRASE:
                holders[phrase].append(index)
    sets = [set(frame) for frame in frames]
    siblings = []
    for index, own in enumerate(phrases):
        near = Counter(other for phrase in own for other in holders[phrase] if other != index)
        ranked = sorted(
            (-2 * len(shared) / (len(sets[index]) + len(sets[other])), other)
            for other, _ in near.most_common(3 * SIBLINGS)
            if (shared := sets[index] & sets[other]) - STOP_WORDS
        )
        siblings.append([other for unlike, other in ranked[:SIBLINGS] if -unlike >= MIN_LIKENESS])
    return siblings
