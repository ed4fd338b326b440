"""The report on a namespace's served skills, from their stored scores."""

from collections.abc import Iterable

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.access import Caller, find_namespace
from app.evidence.memory_fit.read import measure_fit
from app.evidence.utility.report import (
    DEFAULT_LIMIT,
    Coverage,
    ListLimit,
    Report,
    ScoredSkill,
    build_report,
    find_coverage,
)
from app.evidence.utility.sample import Sample, count_sampled, load_sample, read_texts
from app.evidence.utility.storage import Numbered, read_vectors
from app.infra.db.tables import ScoredCorpus, Skill, Utility, Version
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skills.lookup import IS_SERVED
from app.skills.search_index.models import Model, active_model
from app.skills.utility_scores import SCORES_OF_VERSION
from app.wire import Reference

_SERVED = (
    select(
        *(Skill.id, Skill.name, Version.number.label("version")),
        *(Version.description, Version.kind, Version.granularity),
        *(Utility.specificity, Utility.abstractness, Utility.utility, Utility.reach),
        func.coalesce(Utility.verdict, "unknown").label("verdict"),
    )
    .join(Version, IS_SERVED)
    .outerjoin(Utility, SCORES_OF_VERSION)
)


class ReportQuery(BaseModel):
    namespace: Reference | None = Field(None, description="By default, `default`.")
    limit: ListLimit = DEFAULT_LIMIT


def report_on_namespace(registry: Registry, caller: Caller, query: ReportQuery) -> Report:
    with registry.db.read() as session:
        namespace_id = find_namespace(session, caller, query.namespace).id
        rows = session.execute(_SERVED.where(Skill.namespace_id == namespace_id)).all()
    model = active_model(registry)
    coverage = None
    if sample := current_sample(registry, model, namespace_id):
        served = [Numbered(row.id, row.version) for row in rows]
        batches = (vectors for _, vectors in read_vectors(registry, namespace_id, model.id, served))
        coverage = coverage_of(registry, caller, namespace_id, sample, batches, query.limit)
    report = build_report(
        [ScoredSkill.model_validate(row) for row in rows],
        coverage,
        model=model.spec.model,
        task_count=count_sampled(registry, namespace_id),
        limit=query.limit,
    )
    report.memory_fit = measure_fit(registry, namespace_id)
    return report


def current_sample(registry: Registry, model: Model, namespace_id: int) -> Sample | None:
    """None until a refresh with this model has finished."""
    scored = select(ScoredCorpus.digest).filter_by(namespace_id=namespace_id, model_id=model.id)
    with registry.db.read() as session:
        digest = session.scalar(scored)
    return load_sample(registry, model, namespace_id, digest) if digest else None


def coverage_of(
    registry: Registry,
    caller: Caller,
    namespace_id: int,
    sample: Sample,
    descriptions: Iterable[Vectors],
    limit: int,
) -> Coverage:
    def texts_at(positions: list[int]) -> list[str]:
        # Tasks come from everyone's episodes, so only reviewers may read them.
        if not caller.has_role("reviewer"):
            return []
        keys = [sample.keys[position] for position in positions]
        texts = read_texts(registry, namespace_id, keys)
        return [texts[key] for key in keys if key in texts]

    return find_coverage(sample.scorer, descriptions, texts_at, limit)
