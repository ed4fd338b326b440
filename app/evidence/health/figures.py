"""Computing the figures behind the console's health page.

They hold no text of a skill or a task, so a purge or a deletion need not change them.
"""

import zlib
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from statistics import median
from typing import get_args

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import distinct_on

from app.access import Caller
from app.evidence.impact.read import measure_impact
from app.evidence.impact.views import Impact
from app.evidence.memory_fit.read import MemoryFit, recent_fit
from app.evidence.trials.loading import load_trial
from app.evidence.trials.lookup import OF_VERSION
from app.evidence.trials.transfer import Grouping, TransferCell, TransferQuery, get_transfer
from app.evidence.trials.views import Lift, measure
from app.evidence.utility.read import current_sample, examined_tasks
from app.evidence.utility.report import Coverage, UnansweredByNamespace, find_coverage
from app.evidence.utility.sample import count_sampled
from app.infra.db.tables import NO_SKILL, Namespace, Skill, Status, Trial, Utility, Version
from app.infra.db.tables import UtilityVerdict as Verdict
from app.infra.registry import Registry
from app.skills.lookup import IS_SERVED, OF_SKILL
from app.skills.search_index.models import active_model
from app.skills.utility_scores import SCORES_OF_VERSION

MAX_POINTS = 400
MAX_EFFECTS = 30
MAX_GAPS = 20
MAX_MATRIX_SIDE = 8


class Point(BaseModel):
    name: str
    specificity: float
    abstractness: float
    verdict: Verdict


class Effect(Lift):
    name: str
    version: int
    status: Status
    retired: bool
    corroborated: bool


class Effects(BaseModel):
    """The latest trials that reached one verdict, largest effect first, and how many did."""

    listed: list[Effect]
    total: int


class Matrix(BaseModel):
    """The transfer table, cut to the publishers and consumers with the most uses."""

    publishers: list[str | None]
    consumers: list[str | None]
    cells: list[TransferCell]
    is_cut: bool


class HealthFigures(BaseModel):
    taken_at: datetime
    skills: int
    task_count: int
    median_utility: float | None
    verdicts: dict[Verdict, int]
    points: list[Point]
    impact: Impact
    helps: Effects
    hurts: Effects
    transfer: dict[Grouping, Matrix]
    # The examples in here are tasks' keys, in hex. `get_health` replaces them with the tasks' text.
    coverage: Coverage | None
    # How many groups there are, of which `coverage` has the largest.
    gap_count: int
    memory_fit: MemoryFit


def measure_health(
    registry: Registry, namespace: Namespace, search: UnansweredByNamespace
) -> HealthFigures:
    taken_at = datetime.now(UTC)
    with registry.db.read() as session:
        served = session.execute(
            select(Skill.name, Utility.verdict)
            .add_columns(Utility.specificity, Utility.abstractness, Utility.utility)
            .join(Version, IS_SERVED)
            .outerjoin(Utility, SCORES_OF_VERSION)
            .where(Skill.namespace_id == namespace.id)
        ).all()
        impact = measure_impact(session, namespace)
    scored = [row for row in served if row.utility is not None]
    # Sorting by a hash of the name gives a fair sample that barely changes over time.
    sample = sorted(scored, key=lambda row: zlib.crc32(row.name.encode()))[:MAX_POINTS]
    verdicts = Counter(row.verdict or "unknown" for row in served)
    coverage = _coverage(registry, namespace.id, search)
    gaps = coverage.groups if coverage else []
    return HealthFigures(
        taken_at=taken_at,
        skills=len(served),
        task_count=count_sampled(registry, namespace.id),
        median_utility=median(row.utility for row in scored) if scored else None,
        verdicts={verdict: verdicts[verdict] for verdict in get_args(Verdict)},
        points=[Point.model_validate(row, from_attributes=True) for row in sample],
        impact=impact,
        helps=_effects(registry, namespace.id, "helps"),
        hurts=_effects(registry, namespace.id, "hurts"),
        transfer={by: _matrix(registry, namespace, by) for by in get_args(Grouping)},
        coverage=coverage and coverage.model_copy(update={"groups": gaps[:MAX_GAPS]}),
        gap_count=len(gaps),
        memory_fit=recent_fit(registry, namespace.id),
    )


def _effects(registry: Registry, namespace_id: int, verdict: str) -> Effects:
    latest_rounds = (
        select(Trial.id)
        .filter_by(namespace_id=namespace_id, baseline=NO_SKILL)
        .ext(distinct_on(Trial.skill_id, Trial.number))
        .order_by(Trial.skill_id, Trial.number, Trial.round.desc())
    )
    with registry.db.read() as session:
        trials = session.execute(
            select(Skill.name, Skill.retired_at, Version.status, Trial)
            .join_from(Skill, Version, OF_SKILL)
            .join(Trial, OF_VERSION)
            .where(Trial.namespace_id == namespace_id, Trial.id.in_(latest_rounds))
            .where(Trial.verdict == verdict)
            .order_by(Trial.id.desc())
        ).all()
        effects = [
            Effect(
                **measure(load_trial(session, trial).until(trial.ended_at).draws),
                name=name,
                version=trial.number,
                status=status,
                retired=retired_at is not None,
                corroborated=trial.corroborated,
            )
            for name, retired_at, status, trial in trials[:MAX_EFFECTS]
        ]
    effects.sort(key=lambda effect: -abs(effect.lift or 0))
    return Effects(listed=effects, total=len(trials))


def _matrix(registry: Registry, namespace: Namespace, by: Grouping) -> Matrix:
    reviewer = Caller(0, "survey", "reviewer", (namespace.id,))
    cells = get_transfer(registry, reviewer, TransferQuery(namespace=namespace.name, by=by)).cells
    published, consumed = Counter[str | None](), Counter[str | None]()
    for cell in cells:
        uses = (cell.effect.shown if cell.effect else 0) + (
            cell.observed.reports if cell.observed else 0
        )
        published[cell.publisher] += uses
        consumed[cell.consumer] += uses
    publishers, consumers = (
        sorted((name for name, _ in side.most_common(MAX_MATRIX_SIDE)), key=lambda name: name or "")
        for side in (published, consumed)
    )
    kept = [cell for cell in cells if cell.publisher in publishers and cell.consumer in consumers]
    return Matrix(
        publishers=publishers, consumers=consumers, cells=kept, is_cut=len(kept) < len(cells)
    )


def _coverage(
    registry: Registry, namespace_id: int, search: UnansweredByNamespace
) -> Coverage | None:
    sample = current_sample(registry, active_model(registry), namespace_id)
    if sample is None:
        return None
    tasks = examined_tasks(registry, namespace_id, sample)
    coverage = find_coverage(
        sample.scorer, tasks, partial(search, registry, namespace_id), len(tasks)
    )
    keys = {text: sample.keys[position].hex() for position, text in tasks.items()}
    for group in coverage.groups:
        group.examples = [keys[text] for text in group.examples]
    return coverage
