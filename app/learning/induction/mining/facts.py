"""A statement in a skill, with the episodes that show it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.words import GAP

_MAX_ERROR = 160
_INSTANCE_VALUE = re.compile(
    r"""`[^`]*` | "[^"]*" | (?<!\w)'[^']*'
    | \([^()]*\d[^()]*\) | [^\s,]*(?:[\d@/_\\`"]|\w\.\w|[a-z][A-Z])[^\s,]*
    | (?<=\ for\ )(?:user\ )?\w+$ | (?<=\ for\ user\ )\w+ | (?<=[a-z]\ )[A-Z][a-z]+""",
    re.VERBOSE,
)
_GAPS = re.compile(rf"{GAP}(?:[\s,]*{GAP})+")


class Fact(NamedTuple):
    claim: str
    # Such as "3 sessions". It may be empty.
    how_often: str
    episodes: frozenset[int]

    @property
    def text(self) -> str:
        return f"{self.claim} ({self.how_often})" if self.how_often else self.claim


def episodes_of(runs: Iterable[Occurrence]) -> frozenset[int]:
    return frozenset(run.trace.episode.id for run in runs)


def share_of(part: int, whole: int) -> str:
    """Steps that a run undid are not counted, so a part is a lower bound."""
    return f"{'at least ' * (part < whole)}{part} of {whole} runs"


def masked_error(message: str) -> str:
    """An error's first line, without the ids, names and paths of the one who met it."""
    line = "".join(message.strip().splitlines()[:1]).removeprefix("Error: ")
    text = _GAPS.sub(GAP, _INSTANCE_VALUE.sub(GAP, line))
    return text if len(text) <= _MAX_ERROR else f"{text[:_MAX_ERROR].rpartition(' ')[0]} {GAP}"
