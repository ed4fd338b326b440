"""The library report, put together from scores. Stored and previewed skills share it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Annotated, get_args

import numpy as np
from pydantic import Field

from app.evidence.memory_fit.read import MemoryFit
from app.evidence.utility import gaps
from app.evidence.utility.formula import MIN_TASKS, Scorer
from app.infra.db.tables import UtilityVerdict
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skill_format import Granularity, Kind
from app.skills.search_index import SkillText
from app.wire import Reply

DEFAULT_LIMIT = 20
# Each examined task costs a search. Tasks are in order of hash, so the first are a fair sample.
MAX_EXAMINED_TASKS = 1000

_BINS = 10
_EXAMPLES = 3

# Given tasks and their vectors, the positions of those for which search finds nothing. Search is
# in a higher layer than this package, so each entry point passes it in.
Unanswered = Callable[[Sequence[str], Vectors], list[int]]
UnansweredByNamespace = Callable[[Registry, int, Sequence[str], Vectors], list[int]]
UnansweredBySkills = Callable[[Registry, Sequence[SkillText], Sequence[str], Vectors], list[int]]

ListLimit = Annotated[int, Field(ge=0, le=1000, description="The length of each list.")]


class ScoredSkill(Reply):
    name: str
    version: int | None = Field(None, description="Null in a preview.")
    description: str
    kind: Kind
    granularity: Granularity | None
    specificity: float | None = None
    abstractness: float | None = None
    utility: float | None = None
    reach: float | None = None
    verdict: UtilityVerdict = "unknown"


class Bin(Reply):
    low: float
    high: float
    skills: int


class Medians(Reply):
    skills: int
    median_utility: float | None
    median_reach: float | None


class TaskGroup(Reply):
    tasks: int
    examples: list[str] = Field(
        description="The most typical first. Stored ones are for reviewers."
    )


class Coverage(Reply):
    examined: int = Field(description="All of the tasks, or a sample of 1,000.")
    uncovered: int = Field(description="Those of them for which search finds no skill.")
    groups: list[TaskGroup] = Field(description="Uncovered tasks that are alike, largest first.")


class Report(Medians):
    model: str
    task_count: int
    min_tasks: int = Field(MIN_TASKS, description="With fewer tasks, nothing is scored.")
    verdicts: dict[UtilityVerdict, int]
    distribution: list[Bin] = Field(description="Of utility.")
    by_kind: dict[str, Medians]
    by_granularity: dict[str, Medians] = Field(description="Skills without one are under `unset`.")
    too_specific: list[ScoredSkill] = Field(description="The narrowest first.")
    off_topic: list[ScoredSkill] = Field(description="The furthest from the tasks first.")
    coverage: Coverage | None = Field(description="Null until the skills are scored.")
    memory_fit: MemoryFit | None = Field(
        None, description="Which kind of memory suits the episodes. Null in a preview."
    )


def build_report(
    skills: Sequence[ScoredSkill],
    coverage: Coverage | None,
    *,
    model: str,
    task_count: int,
    limit: int,
) -> Report:
    verdicts = Counter(skill.verdict for skill in skills)
    bins = Counter(min(int(s.utility * _BINS), _BINS - 1) for s in skills if s.utility is not None)
    too_specific = [skill for skill in skills if skill.verdict == "too_specific"]
    off_topic = [skill for skill in skills if skill.verdict == "off_topic"]
    return Report(
        **dict(_medians(skills)),
        model=model,
        task_count=task_count,
        verdicts={verdict: verdicts[verdict] for verdict in get_args(UtilityVerdict)},
        distribution=[
            Bin(low=i / _BINS, high=(i + 1) / _BINS, skills=bins[i]) for i in range(_BINS)
        ],
        by_kind=_medians_by(skills, lambda skill: skill.kind),
        by_granularity=_medians_by(skills, lambda skill: skill.granularity or "unset"),
        too_specific=sorted(too_specific, key=lambda s: (s.abstractness, s.name))[:limit],
        off_topic=sorted(off_topic, key=lambda s: (s.reach, s.specificity, s.name))[:limit],
        coverage=coverage,
    )


def find_coverage(
    scorer: Scorer, tasks: Mapping[int, str], unanswered: Unanswered, limit: int
) -> Coverage:
    """`tasks` has the text of the tasks to examine, by their position in the scorer."""
    texts, vectors = list(tasks.values()), scorer.tasks[list(tasks)]
    uncovered = np.array(unanswered(texts, vectors), np.intp)
    groups = []
    for members in gaps.group(vectors[uncovered], scorer.cosines.alike, limit):
        # The most central tasks would be near-copies, so examples range from centre to edge.
        spread = np.unique(np.arange(_EXAMPLES) * len(members) // _EXAMPLES)
        examples = [texts[at] for at in uncovered[members[spread]]]
        groups.append(TaskGroup(tasks=len(members), examples=examples))
    return Coverage(examined=len(texts), uncovered=len(uncovered), groups=groups)


def _medians(skills: Sequence[ScoredSkill]) -> Medians:
    utilities = [skill.utility for skill in skills if skill.utility is not None]
    reaches = [skill.reach for skill in skills if skill.reach is not None]
    return Medians(
        skills=len(skills),
        median_utility=median(utilities) if utilities else None,
        median_reach=median(reaches) if reaches else None,
    )


def _medians_by(
    skills: Sequence[ScoredSkill], label: Callable[[ScoredSkill], str]
) -> dict[str, Medians]:
    groups = defaultdict(list)
    for skill in skills:
        groups[label(skill)].append(skill)
    return {name: _medians(members) for name, members in sorted(groups.items())}
