"""Stage 12: say which tasks a skill is for, in their own words but without their values."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from app.learning.induction.mining.tasks import Task
from app.learning.induction.mining.words import content_words, sentence_case, words

GAP = "…"
MAX_CHARACTERS = 150
MAX_GAP_SHARE = 0.25
# An example is dropped if it shares this much of its words with one that was chosen before.
_MAX_SHARED_WORDS = 0.6
# A task up to this many characters opens with its goal, so its first sentence is always eligible.
_SHORT_TASK_CHARACTERS = 450
# A task's first sentence scores this many times higher.
_FIRST_SENTENCE_BOOST = 1.5

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\s*\n\s*")
_QUOTED = re.compile(r"""["“][^"”\n]*["”]|(?<!\w)'[^'\n]*'(?!\w)""")
_GAPS = re.compile(rf"{GAP}(?:[\s,]+(?:(?:and|of|the|a|in|at|&)\s+)*{GAP})+")
_OPENER = re.compile(r"^(?:(?:first|next|then|also|now|okay|finally),|your task is to) ", re.I)
_LEADING = re.compile(r"^\W+")
_TRAILING = re.compile(r"[,.;:!?]*$")


class Wording(NamedTuple):
    # The task, or the part of it that a skill served.
    text: str
    # Words to hide, beyond the task's own values.
    hidden: frozenset[str] = frozenset()


class Topics:
    def __init__(self, tasks: Iterable[Task]) -> None:
        self._shares = _shares(set(tasks))

    def examples(self, tasks: Mapping[Task, Wording], about: set[str], limit: int) -> list[str]:
        """From each task the sentence most to the point; the commonest kinds of task first.

        `about` has the words of the skill's own steps.
        """
        weights = {
            word: share * math.log(share / self._shares[word]) + share / 10
            for word, share in _shares(tasks).items()
        }
        sizes = Counter(task.family for task in tasks)
        ranked = []
        for task, (wording, hidden) in tasks.items():
            sentences = _SENTENCE_END.split(wording.strip())
            scored = [
                (
                    _relevance(text, weights, about) * (1 if position else _FIRST_SENTENCE_BOOST),
                    position,
                    text,
                )
                for position, sentence in enumerate(sentences)
                if (text := _masked(sentence, task.values | hidden, about))
            ]
            # A long task has sentences on other things, which must not stand in for the right one.
            if len(sentences) > 2 and len(sizes) > 2:
                is_short = len(wording) <= _SHORT_TASK_CHARACTERS
                scored = [s for s in scored if about & set(words(s[2])) or (is_short and not s[1])]
            if scored:
                score, _, text = max(scored)
                ranked.append((-score * math.sqrt(sizes[task.family]), text))
        chosen: dict[str, set[str]] = {}
        for _, text in sorted(ranked):
            own = set(content_words(text))
            if all(
                len(own & other) < _MAX_SHARED_WORDS * len(own | other) for other in chosen.values()
            ):
                chosen[text] = own
                if len(chosen) == limit:
                    break
        return list(chosen)


def _shares(tasks: Iterable[Task]) -> dict[str, float]:
    """For each word of wording, the share of these tasks that have it."""
    counts: defaultdict[str, int] = defaultdict(int)
    total = 0
    for task in tasks:
        total += 1
        for word in set(content_words(task.text)) - task.values:
            counts[word] += 1
    return {word: count / total for word, count in counts.items()}


def _relevance(text: str, weights: Mapping[str, float], about: set[str]) -> float:
    own = sorted(set(content_words(text)))
    total = sum(max(weights.get(word, 0), 0) + (word in about) / 2 for word in own)
    return (total + 0.1) / math.sqrt(len(own) + 4) / (1 + text.count(GAP) / 3)


def _masked(sentence: str, hidden: frozenset[str], about: set[str]) -> str | None:
    tokens = []
    for position, token in enumerate(_QUOTED.sub(GAP, _OPENER.sub("", sentence)).split()):
        own = content_words(token)
        is_capitalised = _LEADING.sub("", token)[:1].isupper()
        is_name = position > 0 and is_capitalised and not about.issuperset(own)
        if is_name or GAP in token or not hidden.isdisjoint(own):
            token = GAP + ("," if token.endswith(",") else "")
        tokens.append(token)
    text = _TRAILING.sub("", _GAPS.sub(GAP, " ".join(tokens)))
    gaps, said = text.count(GAP), len(words(text))
    is_readable = (
        said > 1
        and content_words(text)
        and text[0] != GAP
        and gaps <= max(1, MAX_GAP_SHARE * (gaps + said))
    )
    return sentence_case(text) if is_readable and len(text) <= MAX_CHARACTERS else None
