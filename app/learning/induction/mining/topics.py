"""Say which tasks a skill is for, in their own words but without their values."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from app.learning.induction.mining.tasks import Task
from app.learning.induction.mining.words import (
    GAP,
    STOP_WORDS,
    content_words,
    sentence_case,
    words,
)

MAX_CHARACTERS = 150
MAX_GAPS = 2
_MIN_WORDS_PER_GAP = 3
# An example is dropped if it shares this much of its words with one that was chosen before.
_MAX_SHARED_WORDS = 0.6
# A wording is typical of a skill if this share of its tasks had it.
_TYPICAL_SHARE = 1 / 3
# A task up to this many characters opens with its goal. A longer one is a story.
_SHORT_TASK_CHARACTERS = 450

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\s*\n\s*")
_QUOTED = re.compile(r"""["“][^"”\n]*["”]|(?<!\w)'[^'\n]*'(?!\w)""")
_GAPS = re.compile(rf"{GAP}(?:[\s,]+(?:(?:and|of|the|a|in|at|&)\s+)*{GAP})+")
_OPENER = re.compile(r"^(?:(?:first|next|then|also|now|okay|finally),|your task is to) ", re.I)
_LEADING = re.compile(r"^\W+")
_TRAILING = re.compile(r"[,.;:!?]*$")
# Such a sentence says who somebody is, and not what is to be done.
_INTRODUCTION = re.compile(r"(?:you|your|my name|hi|hello)\b", re.IGNORECASE)


class Wording(NamedTuple):
    # The task, or the part of it that a skill served.
    text: str
    # Words to hide, beyond the task's own values.
    hidden: frozenset[str] = frozenset()


class Example(NamedTuple):
    text: str
    # Whether several tasks had this wording, and either at least half of their family used the
    # skill or the wording is common among the skill's tasks.
    is_typical: bool


class Topics:
    def __init__(self, tasks: Iterable[Task]) -> None:
        self._family_sizes = Counter(task.family for task in set(tasks))

    def examples(self, tasks: Mapping[Task, Wording], about: set[str], limit: int) -> list[Example]:
        """Example tasks that read well, the typical ones first. `about` has the steps' words."""
        texts = {task: _goal(wording, task, about) for task, wording in tasks.items()}
        worded, used = Counter(texts.values()), Counter(task.family for task in tasks)
        ranked = []
        for task, text in texts.items():
            is_usual = 2 * used[task.family] >= min(self._family_sizes[task.family], len(tasks))
            is_usual |= worded[text] >= _TYPICAL_SHARE * len(tasks)
            if text and (worded[text] > 1 or GAP not in text or about & set(words(text))):
                ranked.append(Example(text, is_usual and worded[text] > 1))
        chosen: dict[Example, set[str]] = {}
        for example in sorted(ranked, key=lambda e: (not e.is_typical, -worded[e.text], e.text)):
            own = set(content_words(example.text))
            if all(len(own & o) < _MAX_SHARED_WORDS * len(own | o) for o in chosen.values()):
                chosen[example] = own
        return list(chosen)[:limit]


def _goal(wording: Wording, task: Task, about: set[str]) -> str | None:
    """A short task's first sentence. If that only sets the scene, the one nearest to the steps."""
    sentences = [_OPENER.sub("", each) for each in _SENTENCE_END.split(wording.text.strip())]
    goals = [each for each in sentences if not _INTRODUCTION.match(each)]
    if len(wording.text) > _SHORT_TASK_CHARACTERS or not goals:
        return None
    if goals[0] == sentences[0]:
        return _masked(goals[0], wording, task, about)
    # A task with values of its own is one person's story, whose later sentences are details.
    texts = () if task.values else (_masked(goal, wording, task, about) for goal in goals)
    shared = {text: about & set(words(text)) for text in texts if text}
    return max(filter(shared.get, shared), key=lambda text: len(shared[text]), default=None)


def _masked(sentence: str, wording: Wording, task: Task, about: set[str]) -> str | None:
    tokens = []
    for position, token in enumerate(_QUOTED.sub(GAP, sentence).split()):
        own = content_words(token)
        is_capitalised = _LEADING.sub("", token)[:1].isupper()
        is_name = position > 0 and is_capitalised and not about.issuperset(own)
        if is_name or GAP in token or not (task.values | wording.hidden).isdisjoint(own):
            token = GAP + ("," if token.endswith(",") else "")
        tokens.append(token)
    text = _TRAILING.sub("", _GAPS.sub(GAP, " ".join(tokens)))
    return sentence_case(text) if _reads_well(text) else None


def _reads_well(text: str) -> bool:
    gaps, said = text.count(GAP), words(text)
    return (
        len(text) <= MAX_CHARACTERS
        and gaps <= min(MAX_GAPS, len(said) // _MIN_WORDS_PER_GAP)
        and len([word for word in said if word not in STOP_WORDS]) > max(gaps, 1)
        and text[0] != GAP
        and text.count("(") == text.count(")")
    )
