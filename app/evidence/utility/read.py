"""The report on a namespace's served skills, from their stored scores."""

from functools import partial

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.access import Caller, find_namespace
from app.evidence.memory_fit.read import measure_fit
from app.evidence.utility.report import (
    DEFAULT_LIMIT,
    MAX_EXAMINED_TASKS,
    Coverage,
    ListLimit,
    Report,
    ScoredSkill,
    Unanswered,
    UnansweredByNamespace,
    build_report,
    find_coverage,
)
from app.evidence.utility.sample import Sample, count_sampled, load_sample, read_texts
from app.infra.db.tables import ScoredCorpus, Skill, Utility, Version
from app.infra.registry import Registry
from app.skills.lookup import IS_SERVED
from app.skills.search_index.models import Model, active_model
from app.skills.utility_scores import SCORES_OF_VERSION
from app.wire import Reference

_SERVED = (
    select(
        *(Skill.name, Version.number.label("version")),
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


def report_on_namespace(
    registry: Registry, caller: Caller, query: ReportQuery, search: UnansweredByNamespace
) -> Report:
    with registry.db.read() as session:
        namespace_id = find_namespace(session, caller, query.namespace).id
        rows = session.execute(_SERVED.where(Skill.namespace_id == namespace_id)).all()
    model = active_model(registry)
    coverage = None
    if sample := current_sample(registry, model, namespace_id):
        unanswered = partial(search, registry, namespace_id)
        coverage = coverage_of(registry, caller, namespace_id, sample, unanswered, query.limit)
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


def examined_tasks(registry: Registry, namespace_id: int, sample: Sample) -> dict[int, str]:
    """The text of the tasks to examine, by position in the sample. Deleted tasks are left out."""
    keys = sample.keys[:MAX_EXAMINED_TASKS]
    texts = read_texts(registry, namespace_id, keys)
    return {position: texts[key] for position, key in enumerate(keys) if key in texts}


def coverage_of(
    registry: Registry,
    caller: Caller,
    namespace_id: int,
    sample: Sample,
    unanswered: Unanswered,
    limit: int,
) -> Coverage:
    tasks = examined_tasks(registry, namespace_id, sample)
    coverage = find_coverage(sample.scorer, tasks, unanswered, limit)
    # Tasks come from everyone's episodes, so only reviewers may read them.
    if not caller.has_role("reviewer"):
        for group in coverage.groups:
            group.examples = []
    return coverage
